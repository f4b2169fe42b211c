// Reads the tables that src/output/page/columns.c packs. A column is decoded when it is first asked for.

export class Columns {
    /**
     * @param {Uint8Array} bytes
     * @param {number} offset
     */
    constructor(bytes, offset) {
        const take = () => {
            let value = 0;
            for (let scale = 1; ; scale *= 128) {
                const byte = bytes[offset++];
                value += (byte & 127) * scale;
                if (!(byte & 128)) return value;
            }
        };
        this.bytes = bytes;
        this.rows = take();
        const sizes = Array.from({length: take()}, take);
        this.starts = [offset, ...sizes.map((size) => (offset += size))];
        /** @type {Float64Array[]} */
        this.decoded = [];
    }

    /** @param {number} index */
    column(index) {
        return (this.decoded[index] ??= this.decode(index));
    }

    /**
     * A fresh copy, which the caller may change.
     * @param {number} index
     */
    decode(index) {
        const {bytes} = this;
        const values = new Float64Array(this.rows);
        const end = this.starts[index + 1] ?? 0;
        for (let at = this.starts[index] ?? 0, row = 0; at < end; row++) {
            // The sign is taken first, so that a value may use all 53 bits of a double.
            const first = bytes[at++];
            let value = (first & 127) >> 1;
            for (let byte = first, scale = 64; byte & 128; scale *= 128) {
                byte = bytes[at++];
                value += (byte & 127) * scale;
            }
            values[row] = first & 1 ? -value - 1 : value;
        }
        return values;
    }

    /**
     * A column of differences, added up.
     * @param {number} index
     * @param {number} start
     */
    runningSum(index, start) {
        const values = this.decode(index);
        for (let row = 0; row < values.length; row++) values[row] = start += values[row];
        return values;
    }

    /**
     * The first `count` columns, row by row.
     * @param {number} count
     */
    toRows(count) {
        const columns = Array.from({length: count}, (_, index) => this.decode(index));
        return Array.from({length: this.rows}, (_, row) => columns.map((values) => values[row]));
    }
}

const word = new DataView(new ArrayBuffer(8));

/**
 * The 64 bits that two columns hold, valid until the next call.
 * @param {number} high
 * @param {number} low
 */
export function wordOf(high, low) {
    word.setUint32(0, high);
    word.setUint32(4, low);
    return word;
}

/**
 * The first index below `count` that passes a test which, once passed, stays so. Else `count`.
 * @param {number} count
 * @param {(index: number) => boolean} passes
 */
export function firstIndex(count, passes) {
    let low = 0;
    while (low < count) {
        const middle = (low + count) >>> 1;
        if (passes(middle)) count = middle;
        else low = middle + 1;
    }
    return low;
}
