// Who sends how much to whom, and how large the messages are.

import {bar, choice, element, facts, tableRow} from "../dom.js";
import {bytes, count, counted, percent} from "../format.js";
import {axisOf, card, cardWidth, gridOf, scaleKey} from "./parts.js";

const LARGEST_CELL = 120;
const LOGARITHMIC_BEYOND = 100;

/**
 * @param {App} app
 * @param {boolean} byBytes
 */
function matrix({run, store}, byBytes) {
    const group = run.manifest.matrix_group;
    const size = Math.ceil(run.summary.run.ranks / group);
    const [senders, receivers, messages, volumes] = [0, 1, 2, 3].map((i) => run.matrix.column(i));
    const values = byBytes ? volumes : messages;
    const cells = new Int32Array(size * size).fill(-1);
    senders.forEach((sender, row) => (cells[sender * size + receivers[row]] = row));
    const most = values.reduce((a, b) => Math.max(a, b), 1);
    const least = values.reduce((a, b) => (b ? Math.min(a, b) : a), most);
    const logarithmic = most / least > LOGARITHMIC_BEYOND;
    const ranksOf = (/** @type {number} */ index) =>
        group > 1
            ? `${index * group}-${Math.min((index + 1) * group, run.summary.run.ranks) - 1}`
            : `${index}`;
    const side = Math.floor(
        Math.min(size * LARGEST_CELL, Math.max(300, innerHeight - 270), cardWidth() * 0.55),
    );
    const numbers = Array.from({length: size}, (_, index) => index * group);
    const format = byBytes ? bytes : count;
    const grid = gridOf({
        columns: size,
        rows: size,
        width: side,
        height: side,
        shade: (receiver, sender) => {
            const value = values[cells[sender * size + receiver]];
            if (value === undefined) return null;
            return logarithmic
                ? Math.log(Math.max(value, least) / least) / Math.log(most / least)
                : value / most;
        },
        text: (receiver, sender) => format(values[cells[sender * size + receiver]]),
        describe: (receiver, sender) => {
            const row = cells[sender * size + receiver];
            return [
                element("h2", `From ${ranksOf(sender)} to ${ranksOf(receiver)}`),
                facts([
                    ["Messages", count(messages[row] ?? 0)],
                    ["Sent", row >= 0 && bytes(volumes[row])],
                    ["Mean size", row >= 0 && bytes(Math.round(volumes[row] / messages[row]))],
                ]),
            ];
        },
        click: (receiver, sender) =>
            store.go({
                tab: "timeline",
                ranks: [...new Set([ranksOf(sender), ranksOf(receiver)])].join(","),
                top: 0,
            }),
    });
    return card(
        "Who sends to whom",
        element(
            "div.matrix",
            element("span.across.faint", "Receiver"),
            axisOf(numbers, side, "left"),
            element("span.down.faint", "Sender"),
            axisOf(numbers, side, "top"),
            grid,
        ),
        element(
            "p.faint",
            scaleKey(format(logarithmic ? least : 0), format(most)),
            logarithmic && " Logarithmic.",
            group > 1 && ` Each cell has ${group} ranks on a side.`,
        ),
    );
}

/**
 * Rows of the bits that a size takes, messages and bytes. A profile has them in its summary.
 * @param {Run} run
 * @returns {number[][]}
 */
function sizesOf(run) {
    if (run.isTraced) return run.sizes.toRows(3);
    return (run.summary.message_sizes ?? []).map((/** @type {Summary} */ row) => [
        row.min_bytes ? Math.log2(row.min_bytes) + 1 : 0,
        row.messages,
        row.bytes,
    ]);
}

/**
 * @param {Run} run
 * @returns {number}
 */
function collectiveBytes(run) {
    let sum = 0;
    for (const row of run.summary.communicators ?? []) sum += row.collective_bytes;
    return sum;
}

/**
 * @param {number[][]} sizes
 * @param {boolean} byBytes
 */
function histogram(sizes, byBytes) {
    const known = new Map(sizes.map((row) => [row[0], row]));
    const first = Math.min(...known.keys());
    const rows = Array.from(
        {length: Math.max(...known.keys()) - first + 1},
        (_, i) => known.get(first + i) ?? [first + i, 0, 0],
    );
    const values = rows.map((row) => row[byBytes ? 2 : 1]);
    const all = values.reduce((a, b) => a + b, 0) || 1;
    const lines = rows.map(([bits, messages, sent], index) => {
        const figures = messages
            ? [percent(values[index] / all), count(messages), bytes(sent)]
            : ["", "", ""];
        const share = bar([["mpi", values[index] / Math.max(...values, 1)]]);
        const line = tableRow("td", bytes(bits ? 2 ** (bits - 1) : 0), share, ...figures);
        line.classList.toggle("faint", !messages);
        return line;
    });
    const heading = tableRow("th", "At least", "", "Share", "Messages", "Sent");
    return card("Message sizes", element("table.histogram", heading, lines));
}

/** @param {App} app */
export function messagesView(app) {
    const {run, store} = app;
    const sizes = sizesOf(run);
    const byBytes = store.state.measure !== "messages";
    const [messages, sent] = [1, 2].map((column) =>
        sizes.reduce((sum, row) => sum + row[column], 0),
    );
    const scope = run.isTraced && run.manifest.shares.traced < 1 ? ", in the traced time" : "";
    const none = "This page has no point-to-point messages. Collectives are in the tables.";
    if (!messages) return [element("p.faint", none)];
    const choose = (/** @type {string} */ measure) => store.change({measure});
    const words = `${counted(messages, "point-to-point message")}, ${bytes(sent)}${scope}`;
    const given = collectiveBytes(run);
    return [
        element(
            "div.controls",
            choice({bytes: "Bytes", messages: "Messages"}, byBytes ? "bytes" : "messages", choose),
            element("span.faint", words),
            given > 0 && element("span.faint", `The run's collectives sent ${bytes(given)}`),
        ),
        run.matrix.rows > 0 && matrix(app, byBytes),
        histogram(sizes, byBytes),
    ];
}
