// The slice that is selected, and the chain of causes that has been followed back from it.

import {follow} from "../data/chain.js";
import {findSlice, parseId} from "../data/slice.js";
import {command} from "../dom.js";
import {count} from "../format.js";
import {Latest} from "../tasks.js";

export const NOTHING_SELECTED = {event: "", hops: 0, hop: -1, waiter: ""};

/** The chain follows data. These waits are for a rank that has none to send. */
const WITHOUT_DATA = ["late receiver", "late progress", "finalize"];

/**
 * @param {Run} run
 * @param {string} key
 * @returns {Content}
 */
function explainAbsence(run, key) {
    const address = parseId(key);
    if (!address) return key && "This page does not have what was selected.";
    const words = `This page does not have the event ${key}.`;
    if (run.hasEveryEvent || address.rank >= run.summary.run.ranks)
        return `${words} The run has no such event, or none that is drawn.`;
    return [
        `${words} This makes one that does:`,
        command(run.command("view", `--event ${key} -o part.html`)),
    ];
}

/**
 * The wait of a slice, if the chain of causes would not lead to the rank that it waited for.
 * @param {Slice} slice
 */
export async function waitBesideChain(slice) {
    const wait = await slice.wait();
    return wait && (!slice.id || WITHOUT_DATA.includes(wait.kind)) ? wait : null;
}

export class Selection {
    /** @param {Camera} camera */
    constructor(camera) {
        this.camera = camera;
        this.store = camera.store;
        /** @type {(() => void)[]} */
        this.listeners = [];
        /** @type {Chain | null} */
        this.chain = null;
        /** @type {Wait | null} The one that led here, if the selected call is what it waited for. */
        this.wait = null;
        /** @type {Content} What to say in place of details. */
        this.status = "";
        /** @type {typeof NOTHING_SELECTED} What the members above stand for. */
        this.shown = NOTHING_SELECTED;
        this.task = new Latest();
    }

    /** The place in the chain of the hop whose details are shown. */
    get place() {
        const hops = this.chain?.hops ?? [];
        const place = hops.findIndex(({number}) => number === this.shown.hop);
        return place < 0 ? hops.length - 1 : place;
    }

    get focus() {
        return this.chain?.hops[this.place].slice ?? null;
    }

    /** @param {Partial<Pick<Selection, "chain" | "wait" | "status">>} members */
    set(members) {
        Object.assign(this, members);
        for (const listener of this.listeners) listener();
    }

    /**
     * @param {Slice | null} slice
     * @param {number} hops
     * @param {() => boolean} isCurrent
     */
    async follow(slice, hops, isCurrent) {
        const goOn = (/** @type {number} */ done) => {
            if (isCurrent()) this.set({status: `Tracing back: ${count(done)} hops so far.`});
            return isCurrent();
        };
        return slice && follow(slice, hops, goOn);
    }

    /** Catches up with a state that was changed elsewhere, as by the URL. */
    sync() {
        const {run} = this.camera;
        const {event, hops, hop, waiter} = this.store.state;
        const before = this.shown;
        this.shown = {event, hops, hop, waiter};
        if (before.event === event && before.hops === hops && before.waiter === waiter) {
            if (before.hop !== hop) this.set({});
            return;
        }
        this.task.run(
            async (isCurrent) => ({
                chain: await this.follow(await findSlice(run, event), hops, isCurrent),
                wait: (await (await findSlice(run, waiter))?.wait()) ?? null,
            }),
            (found) => this.set({...found, status: found.chain ? "" : explainAbsence(run, event)}),
        );
    }

    /**
     * @param {Slice | null} slice
     * @param {object} [how]
     * @param {number} [how.hops] How far to trace back at once.
     * @param {Wait | null} [how.wait]
     * @param {(last: Slice | undefined) => Partial<State>} [how.move] How the view follows. Back
     *     undoes it.
     */
    select(slice, {hops = 0, wait = null, move} = {}) {
        return this.task.run(
            (isCurrent) => this.follow(slice, hops, isCurrent),
            (chain) => {
                const last = chain?.hops.at(-1);
                const waiter = wait?.piece.key ?? "";
                this.shown = {event: slice?.key ?? "", hops: last?.number ?? 0, hop: -1, waiter};
                this.set({chain, wait, status: ""});
                if (move) this.store.go({...this.shown, ...move(last?.slice)});
                else this.store.change(this.shown);
            },
        );
    }

    /**
     * @param {Slice} slice
     * @param {number} hops
     */
    visit(slice, hops = 0) {
        return this.select(slice, {hops, move: (last) => this.camera.reveal(last ?? slice)});
    }

    /**
     * Goes to the rank that a wait was for.
     * @param {Wait} wait
     */
    async visitLate(wait) {
        await this.select(await wait.lateCall(), {wait, move: () => this.camera.showWait(wait)});
    }

    /** @param {Slice} slice */
    async visitCause(slice) {
        const wait = await waitBesideChain(slice);
        await (wait ? this.visitLate(wait) : this.visit(slice, 1));
    }

    get canGoBack() {
        const {chain} = this;
        return Boolean(chain?.next && !chain.next.step.end && !chain.leavesPage);
    }

    /** @param {number} hops How many more. */
    extend(hops) {
        if (this.chain && this.canGoBack)
            this.visit(this.chain.hops[0].slice, this.shown.hops + hops);
    }

    /** One hop back from the one that is being viewed. */
    async goToCause() {
        const {chain, place, focus} = this;
        const wait = focus && !place && (await waitBesideChain(focus));
        if (wait) await this.visitLate(wait);
        else if (chain?.hops[place + 1]) this.look(chain.hops[place + 1]);
        else this.extend(1);
    }

    /**
     * Looks at one hop, and keeps the chain.
     * @param {Hop} hop
     */
    look({number, slice}) {
        this.store.go({
            hop: number === this.shown.hops ? -1 : number,
            ...this.camera.reveal(slice),
        });
    }
}
