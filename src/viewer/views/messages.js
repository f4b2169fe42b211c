// Who sends how much to whom, and how large the messages are.

import {bar, button, choice, command, element, facts, marked, tableRow} from "../dom.js";
import {bytes, count, counted, percent} from "../format.js";
import {axisOf, card, cardWidth, gridOf, notes, pageNote, scaleKey} from "./parts.js";

const LARGEST_CELL = 120;
const LOGARITHMIC_BEYOND = 100;
const LISTED_PAIRS = 100;
const UNKNOWN_SIZE = 65; // As in src/output/page/pairs.h.

/** @typedef {{sender: number, receiver: number, messages: number, bytes: number, sizes: number[][]}} Pair */

/**
 * The heaviest pairs, by their "sender-receiver".
 * @param {Run} run
 */
function pairsOf(run) {
    /** @type {Map<string, Pair>} */
    const pairs = new Map();
    for (const [sender, receiver, bits, messages, sent] of run.pairs.toRows(5)) {
        /** @type {Pair} */
        const pair = pairs.get(`${sender}-${receiver}`) ?? {
            sender,
            receiver,
            messages: 0,
            bytes: 0,
            sizes: [],
        };
        pairs.set(`${sender}-${receiver}`, pair);
        pair.messages += messages;
        pair.bytes += sent;
        pair.sizes.push([bits, messages, sent]);
    }
    return pairs;
}

/**
 * @param {Store} store
 * @param {(string | number)[]} ranks
 */
function showRanks(store, ...ranks) {
    store.go({tab: "timeline", ranks: [...new Set(ranks)].join(","), top: 0});
}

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
        Math.min(
            size * LARGEST_CELL,
            Math.max(300, innerHeight - 290),
            cardWidth() * (innerWidth > 1000 ? 0.45 : 0.85),
        ),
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
            group > 1
                ? showRanks(store, ranksOf(sender), ranksOf(receiver))
                : store.go({pair: `${sender}-${receiver}`}),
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
    return element("table.histogram", heading, lines);
}

/**
 * The sizes of all messages, or of those of the chosen pair.
 * @param {App} app
 * @param {Map<string, Pair>} pairs
 * @param {boolean} byBytes
 */
function sizesCard({run, store}, pairs, byBytes) {
    const [, sender, receiver] = /^(\d+)-(\d+)$/.exec(store.state.pair) ?? [];
    if (!sender) return card("Message sizes", histogram(sizesOf(run), byBytes));
    const sizes = pairs.get(store.state.pair)?.sizes ?? [];
    const known = sizes.filter(([bits]) => bits !== UNKNOWN_SIZE);
    const unknown = sizes.find(([bits]) => bits === UNKNOWN_SIZE);
    const mayHaveSome = run.manifest.most_pairs > 0 || !run.ranks.has(Number(sender));
    return card(
        `Message sizes from rank ${sender} to rank ${receiver}`,
        known.length > 0 && histogram(known, byBytes),
        unknown &&
            element(
                "p.note",
                `Of ${counted(unknown[1], "more message")}, thinning has kept only the sum: ${bytes(unknown[2])}.`,
            ),
        !sizes.length &&
            (mayHaveSome
                ? element(
                      "p.note",
                      "This page lacks the sizes of this pair. This makes one that has them:",
                      command(run.commandFor(run.from, run.to, sender)),
                  )
                : element("p.faint", "There are no such messages here.")),
        element(
            "div.actions",
            button("", () => showRanks(store, sender, receiver), "Show both on the timeline"),
            button("", () => store.go({pair: ""}), "All pairs"),
        ),
    );
}

/**
 * @param {Store} store
 * @param {Map<string, Pair>} pairs
 * @param {"bytes" | "messages"} measure
 * @param {number} most How many of them are known to be the heaviest.
 */
function pairsCard(store, pairs, measure, most) {
    const heaviest = [...pairs]
        .sort(
            ([, a], [, b]) =>
                b[measure] - a[measure] || a.sender - b.sender || a.receiver - b.receiver,
        )
        .slice(0, most);
    const rows = heaviest.map(([pair, {sender, receiver, messages, bytes: sent}]) => {
        const link = button("link", () => store.go({pair}), `${sender} → ${receiver}`);
        const row = tableRow(
            "td",
            link,
            count(messages),
            bytes(sent),
            bytes(Math.round(sent / messages)),
        );
        return marked(row, "current", pair === store.state.pair);
    });
    const heading = element(
        "thead",
        tableRow("th", "Sender → receiver", "Messages", "Sent", "Mean size"),
    );
    return card(
        rows.length < most ? "Pairs" : `The ${count(most)} heaviest pairs`,
        element("div.scrolls", element("table.list.pairs", heading, element("tbody", rows))),
    );
}

/** @param {App} app */
export function messagesView(app) {
    const {run, store} = app;
    const sizes = sizesOf(run);
    const byBytes = store.state.measure !== "messages";
    const [messages, sent] = [1, 2].map((column) =>
        sizes.reduce((sum, row) => sum + row[column], 0),
    );
    const none = "There are no point-to-point messages here. Collectives are in the tables.";
    const covers = [
        pageNote(run),
        ...notes([
            run.isTraced &&
                run.manifest.shares.traced < 1 &&
                "Only the messages of the time that was traced.",
            run.summary.estimate?.thinned &&
                !run.hasAllTime &&
                "The trace was thinned, so these are only the messages that it kept.",
            run.rankList !== run.allRanks &&
                "These are the messages that those ranks sent. What others sent is left out.",
        ]),
    ];
    if (!messages) return [...covers, element("p.faint", none)];
    const measure = byBytes ? "bytes" : "messages";
    const words = `${counted(messages, "point-to-point message")}, ${bytes(sent)}`;
    const given = collectiveBytes(run);
    const pairs = pairsOf(run);
    const most = Math.min(LISTED_PAIRS, run.manifest.most_pairs || Infinity);
    return [
        element(
            "div.controls",
            choice({bytes: "Bytes", messages: "Messages"}, measure, (chosen) =>
                store.change({measure: chosen}),
            ),
            element("span.faint", words),
            given > 0 &&
                element("span.faint", `In the whole run, collectives sent ${bytes(given)}`),
        ),
        ...covers,
        run.matrix.rows > 0 && matrix(app, byBytes),
        element(
            "div.beside",
            sizesCard(app, pairs, byBytes),
            pairs.size > 0 && pairsCard(store, pairs, measure, most),
        ),
    ];
}
