// The page's tests, in one process, so that they share their runs and the browsers.
//
//     make -C build install tests/viewer/synthetic && npm ci && node tests/viewer/all.js

import {after} from "node:test";
import "./format.js";
import "./timeline.js";
import "./causes.js";
import "./views.js";
import "./annotations.js";
import "./threads.js";
import "./large.js";
import "./unusual.js";
import "./answers.js";
import "./search.js";
import "./state.js";
import "./tables.js";
import {closeBrowsers} from "./support.js";

after(closeBrowsers);
