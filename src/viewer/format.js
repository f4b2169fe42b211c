// Numbers and sets of ranks as text.

/** @type {[number, string][]} */
const TIME_UNITS = [
    [1e9, "s"],
    [1e6, "ms"],
    [1e3, "µs"],
    [1, "ns"],
];

/**
 * Three significant digits, or all of a whole number that has more.
 * @param {number} value
 */
function threeDigits(value) {
    return Math.abs(value) >= 99.95 ? count(value) : value.toPrecision(3);
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
    return Math.max(least, Math.min(value, most));
}

/** @param {number} value */
export function count(value) {
    return Math.round(value).toLocaleString("en-US");
}

/**
 * "1 rank", "1,024 ranks"
 * @param {number} value
 * @param {string} noun
 */
export function counted(value, noun) {
    return `${count(value)} ${noun}${Math.round(value) === 1 ? "" : "s"}`;
}

/** @param {number} ns */
export function duration(ns) {
    const [scale, unit] = TIME_UNITS.find(([least]) => Math.abs(ns) >= least * 0.9995) ?? [1, "ns"];
    return ns ? `${scale === 1 ? count(ns) : threeDigits(ns / scale)} ${unit}` : "0";
}

/** @param {number} value */
export function seconds(value) {
    return duration(value * 1e9);
}

/**
 * A moment of the run, with as many digits as tell apart two that are `stepNs` apart.
 * @param {number} ns
 * @param {number} stepNs
 */
export function moment(ns, stepNs = 1) {
    const digits = Math.min(9, Math.max(0, 9 - Math.floor(Math.log10(stepNs) + 1e-9)));
    const [whole, fraction = ""] = (ns / 1e9).toFixed(digits).split(".");
    return `${whole}${fraction && "."}${fraction.replace(/(\d{3})(?=\d)/g, "$1\u202f")} s`;
}

/**
 * @param {number} from
 * @param {number} to
 */
export function timeRange(from, to) {
    const stepNs = (to - from) / 100;
    return `${moment(from, stepNs)} to ${moment(to, stepNs)}`;
}

/** @param {number} value */
export function bytes(value) {
    const power = Math.min(5, Math.floor(Math.log2(Math.max(value, 1)) / 10));
    const scaled = value / 1024 ** power;
    return `${Number.isInteger(scaled) ? count(scaled) : threeDigits(scaled)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power]}`;
}

/**
 * A size that is not rounded.
 * @param {number} value
 */
export function exactBytes(value) {
    const power = Math.floor(Math.log2(Math.max(value, 1)) / 10);
    return value % 1024 ** power ? `${count(value)} B` : bytes(value);
}

/**
 * A value that the program gave, or on a track of that kind, memory use. One that had to be
 * rounded is marked.
 * @param {number} value
 * @param {string} kind
 */
export function valueText(value, kind = "") {
    const rounded = Number(value.toPrecision(6));
    return kind === "memory"
        ? bytes(value)
        : `${Math.abs(rounded - value) > 0 ? "≈ " : ""}${rounded}`;
}

/** @param {number} share */
export function percent(share) {
    return share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

/** @param {string} name Of a function, which may be C++'s. */
export function withoutParameters(name) {
    const end = name.search(/\)( const)?$/);
    let start = end;
    for (let depth = 1; end > 0 && depth && start > 0;) {
        start--;
        depth += Number(name[start] === ")") - Number(name[start] === "(");
    }
    return start > 0 ? name.slice(0, start) : name;
}

/**
 * A C++ function without its parameters, and without a namespace around its class.
 * @param {string} name
 */
export function shortName(name) {
    const bare = withoutParameters(name);
    return bare === name ? name : bare.replace(/^(\w+::)+(?=\w+::)/, "");
}

/**
 * A step of 1, 2 or 5 times a power of ten that is at least `least`.
 * @param {number} least
 */
export function roundStep(least) {
    const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
    return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/**
 * "0-3,8"
 * @param {Iterable<number>} numbers
 */
export function rankList(numbers) {
    /** @type {number[][]} */
    const ranges = [];
    for (const number of [...new Set(numbers)].sort((a, b) => a - b)) {
        const last = ranges.at(-1);
        if (last && last[1] === number - 1) last[1] = number;
        else ranges.push([number, number]);
    }
    return ranges.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(",");
}

/**
 * "rank 3", "ranks 0-3,8"
 * @param {string} list
 * @param {string} noun
 */
export function named(list, noun = "rank") {
    return `${noun}${/^\d+$/.test(list) ? "" : "s"} ${list}`;
}

/**
 * A test for the members of such a list. An empty one has all. Null if the text is no list.
 * @param {string} text
 */
export function parseRankList(text) {
    const parts = text
        .replace(/^\s*ranks?\b/i, "")
        .split(/[\s,]+/)
        .filter(Boolean)
        .map((part) => /^(\d+)(?:-(\d+))?$/.exec(part));
    const ranges = parts.map((part) =>
        part ? [Number(part[1]), Number(part[2] ?? part[1])] : [1, 0],
    );
    if (ranges.some(([first, last]) => first > last)) return null;
    return (/** @type {number} */ rank) =>
        !ranges.length || ranges.some(([first, last]) => first <= rank && rank <= last);
}
