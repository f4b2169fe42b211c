// Inflates the packs that src/output/page/blob_list.c wrote, on demand, and forgets those no longer in use.

import {Columns} from "./columns.js";

/** @typedef {{pack: Pack, offset: number, keys: number[]}} Entry In the index of a blob list. */

const MAX_AT_ONCE = 6;
const KEPT_PACKS = 256;
const KEPT_MS = 5000;
const FIRST_TELLING_MS = 300;

/** @type {Set<Pack>} */
const loaded = new Set();
/** @type {(() => Promise<void>)[]} */
const queue = [];
let running = 0;
let nowMs = 0;
let startedMs = 0;
let tellAtMs = 0;

/** Fires "load" now and then while packs arrive and after the last, and "error" if one cannot be read. */
export const arrivals = new EventTarget();

export function isLoading() {
    return running > 0;
}

/** @param {string} text */
function fromBase64(text) {
    const native = /** @type {any} */ (Uint8Array).fromBase64;
    if (native) return /** @type {Uint8Array<ArrayBuffer>} */ (native(text));
    const binary = atob(text);
    const bytes = new Uint8Array(binary.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
    return bytes;
}

/** @param {string} text */
async function inflate(text) {
    const bytes = fromBase64(text);
    const stream = new DecompressionStream("deflate");
    const writer = stream.writable.getWriter();
    const [, , whole] = await Promise.all([
        writer.write(bytes),
        writer.close(),
        new Response(stream.readable).arrayBuffer(),
    ]);
    return new Uint8Array(whole);
}

function forgetOldPacks() {
    nowMs = performance.now();
    for (const pack of loaded) {
        if (loaded.size <= KEPT_PACKS) return;
        if (nowMs - pack.usedMs > KEPT_MS) pack.forget();
    }
}

/** Ever more rarely, so that drawing does not hold up a long loading. */
function tell() {
    tellAtMs = nowMs + 2 * (nowMs - startedMs);
    arrivals.dispatchEvent(new Event("load"));
}

/** The latest request goes first, since it is for what the reader sees now. */
async function work() {
    if (!running++) {
        startedMs = performance.now();
        tellAtMs = startedMs + FIRST_TELLING_MS;
    }
    for (let job; (job = queue.pop());) {
        await job();
        forgetOldPacks();
        if (nowMs > tellAtMs) tell();
    }
    if (!--running) tell();
}

export class Pack {
    /** @param {Element} element */
    constructor(element) {
        this.element = element;
        /** @type {Uint8Array | null} */
        this.bytes = null;
        /** @type {Promise<Uint8Array> | null} */
        this.promise = null;
        /** @type {{value: unknown}[]} */
        this.items = [];
        this.usedMs = 0;
    }

    load() {
        this.promise ??= new Promise((resolve) => {
            queue.push(async () => {
                try {
                    this.bytes = await inflate(this.element.textContent ?? "");
                    this.usedMs = performance.now();
                    loaded.add(this);
                    resolve(this.bytes);
                } catch {
                    arrivals.dispatchEvent(new Event("error"));
                }
            });
            if (running < MAX_AT_ONCE) work();
        });
        return this.promise;
    }

    forget() {
        for (const item of this.items.splice(0)) item.value = null;
        this.bytes = this.promise = null;
        loaded.delete(this);
    }
}

/**
 * One table in a pack, and what `read` makes of it.
 * @template T
 */
export class Item {
    /**
     * @param {Entry} entry
     * @param {(columns: Columns) => T} read
     */
    constructor({pack, offset}, read) {
        this.pack = pack;
        this.offset = offset;
        this.read = read;
        /** @type {T | null} */
        this.value = null;
    }

    /** Null if it has yet to arrive. It is then sent for. */
    peek() {
        const {pack} = this;
        pack.usedMs = Math.max(pack.usedMs, nowMs);
        if (!pack.bytes) {
            pack.load();
        } else if (!this.value) {
            this.value = this.read(new Columns(pack.bytes, this.offset));
            pack.items.push(this);
        }
        return this.value;
    }

    async get() {
        for (;;) {
            const value = this.peek();
            if (value) return value;
            await this.pack.load();
        }
    }
}

/**
 * The items of a blob list, each with its keys.
 * @param {Element} element
 * @param {number} keyCount
 */
export async function readBlobList(element, keyCount) {
    const packs = [...element.children].map((child) => new Pack(child));
    const index = new Columns(await packs[packs.length - 1].load(), 0);
    return index
        .toRows(2 + keyCount)
        .map(([pack, offset, ...keys]) => ({pack: packs[pack], offset, keys}));
}
