import assert from "node:assert/strict";
import {test} from "node:test";
import {Columns} from "../../src/viewer/data/columns.js";
import {
    bytes,
    duration,
    moment,
    parseRankList,
    rankList,
    shortName,
} from "../../src/viewer/format.js";

test("figures keep three digits, and change their unit where they would round up to it", () => {
    assert.deepEqual([0, 12, 999.4, 999.6, 1234567, 99.96e6, 4321e9].map(duration), [
        "0",
        "12 ns",
        "999 ns",
        "1.00 µs",
        "1.23 ms",
        "100 ms",
        "4,321 s",
    ]);
    assert.deepEqual([0, 1023, 1024, 1536, 5 * 2 ** 30].map(bytes), [
        "0 B",
        "1,023 B",
        "1 KiB",
        "1.50 KiB",
        "5 GiB",
    ]);
    assert.deepEqual(
        [moment(2e9, 1e9), moment(1.25e9, 5e7), moment(1000200300, 100)],
        ["2 s", "1.25 s", "1.000\u202f200\u202f3 s"],
    );
});

test("C++ names lose their parameters and their namespace", () => {
    const names = [
        "main",
        "NS::Pair::compute(int, int)",
        "f(int (*)(int))",
        "A::operator()(int) const",
        "libm.so+0x1a40",
    ];
    assert.deepEqual(names.map(shortName), [
        "main",
        "Pair::compute",
        "f",
        "A::operator()",
        "libm.so+0x1a40",
    ]);
});

test("lists of ranks", () => {
    assert.equal(rankList([8, 0, 2, 1, 3, 3]), "0-3,8");
    assert.deepEqual([0, 1, 2, 3, 4, 8].filter(parseRankList("1-3, 8")), [1, 2, 3, 8]);
    assert.deepEqual(["3-1", "1-", "x"].map(parseRankList), [null, null, null]);
});

test("columns hold signed numbers of 53 bits, and lack their trailing zeros", () => {
    const largest = [0xfe, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x1f];
    const columns = new Columns(Uint8Array.of(9, 4, 2, 11, 1, 1, 0xd8, 0x04, ...largest, 6), 1);
    assert.deepEqual(columns.toRows(3), [
        [-1, 3, 0],
        [300, 0, 0],
        [2 ** 53 - 1, 0, 0],
        [0, 0, 0],
    ]);
});
