// The report's table of where each rank was last seen, for a run that has not finished.

import {placeOf} from "../data/labels.js";
import {button, element, tableRow} from "../dom.js";
import {shortName} from "../format.js";

/** @param {App} app */
export function lastSeen({run, guide}) {
    const rows = run.manifest.last_seen.map(({first, cells: [ranks, doing, ...figures]}) => {
        const seen = run.summary.live.threads[first];
        const place = placeOf(seen.file, seen.line);
        const where = seen.function ? `${shortName(seen.function)}${place && ` (${place})`}` : "-";
        const link = run.isTraced ? button("link", () => guide.showLastSeen(seen), doing) : doing;
        return tableRow("td", ranks, link, where, ...figures);
    });
    const heading = tableRow(
        "th",
        "Ranks",
        "Last seen",
        "Where",
        "Peer",
        "Tag",
        "For (s)",
        "MPI (%)",
    );
    return (
        rows.length > 0 &&
        element("table.list.last-seen", element("thead", heading), element("tbody", rows))
    );
}
