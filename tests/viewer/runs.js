// Makes runs and their pages with the mpiprof of a build folder, for the tests and the benchmark.

import {execFileSync, spawn} from "node:child_process";
import {mkdtempSync, rmSync} from "node:fs";
import {tmpdir} from "node:os";
import path from "node:path";
import {fileURLToPath} from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BUILD = path.resolve(ROOT, process.env.BUILD ?? "build");
export const PREFIX = path.join(BUILD, "prefix");
export const SCRATCH = mkdtempSync(path.join(tmpdir(), "mpiprof-page-"));
process.on("exit", () => rmSync(SCRATCH, {recursive: true, force: true}));

const ENVIRONMENT = {
    ...Object.fromEntries(
        Object.entries(process.env).filter(([name]) => !name.startsWith("MPIPROF_")),
    ),
    PATH: `${PREFIX}/bin:${process.env.PATH}`,
    TMPDIR: SCRATCH,
    OMPI_ALLOW_RUN_AS_ROOT: "1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: "1",
    OMPI_MCA_rmaps_base_oversubscribe: "1",
    PRTE_MCA_rmaps_default_mapping_policy: ":oversubscribe",
};

/**
 * Runs a program in the scratch folder, and returns its output.
 * @param {string} program
 * @param {(string | number)[]} words
 */
export function execute(program, ...words) {
    return execFileSync(program, words.map(String), {
        cwd: SCRATCH,
        env: ENVIRONMENT,
        encoding: "utf8",
        stdio: "pipe",
        maxBuffer: 1 << 30,
        timeout: 1800e3,
    });
}

/**
 * Starts a program there, which the caller must end.
 * @param {string} program
 * @param {(string | number)[]} words
 */
export function start(program, ...words) {
    return spawn(program, words.map(String), {cwd: SCRATCH, env: ENVIRONMENT, stdio: "ignore"});
}

/**
 * A merged run, as synthetic.c describes it.
 * @param {number} ranks
 * @param {number} steps
 * @param {string[]} words
 */
export function synthesize(ranks, steps, ...words) {
    const folder = `${["synthetic", ranks, steps, ...words].join("-")}.mpiprof`;
    execute(path.join(BUILD, "tests/viewer/synthetic"), folder, ranks, steps, ...words);
    execute("mpiprof", "merge", folder);
    return folder;
}
