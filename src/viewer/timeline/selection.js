// The slice that is selected, and the chain of causes that has been followed back from it.

import {follow} from "../data/chain.js";
import {findEvent, parseId} from "../data/slice.js";
import {count} from "../format.js";
import {Latest} from "../tasks.js";

export class Selection {
    /**
     * @param {Camera} camera
     * @param {() => void} onChange
     */
    constructor(camera, onChange) {
        this.camera = camera;
        this.store = camera.store;
        this.onChange = onChange;
        /** @type {Chain | null} */
        this.chain = null;
        /** @type {Slice | null} The one whose details are shown. */
        this.focus = null;
        /** What to say in place of details. */
        this.status = "";
        this.key = " 0";
        this.task = new Latest();
    }

    /**
     * @param {Chain | null} chain
     * @param {string} status
     */
    set(chain, status = "") {
        this.chain = chain;
        this.focus = chain?.hops.at(-1)?.slice ?? null;
        this.status = status;
        this.onChange();
    }

    /**
     * @param {Slice} slice
     * @param {number} hops
     * @param {(chain: Chain) => void} then
     */
    follow(slice, hops, then) {
        return this.task.run(
            (isCurrent) =>
                follow(slice, hops, (done) => {
                    if (isCurrent())
                        this.set(this.chain, `Tracing back: ${count(done)} hops so far.`);
                    return isCurrent();
                }),
            then,
        );
    }

    /** Catches up with a state that came from the URL. */
    sync() {
        const {event, hops} = this.store.state;
        if (this.key === `${event} ${hops}`) return;
        this.key = `${event} ${hops}`;
        const address = parseId(event);
        this.task.run(
            async () => address && findEvent(this.camera.run, address),
            (slice) => {
                if (slice) this.follow(slice, hops, (chain) => this.set(chain));
                else this.set(null, address ? `This page does not have the event ${event}.` : "");
            },
        );
    }

    /**
     * @param {Slice | null} slice
     * @param {number} hops How far to trace back at once.
     * @param {(last: Slice) => Partial<State>} [move] How the view follows. Back undoes it.
     */
    select(slice, hops = 0, move = undefined) {
        const finish = (/** @type {Chain | null} */ chain) => {
            const last = chain?.hops.at(-1);
            const changes = {event: slice?.id ?? "", hops: last?.number ?? 0};
            this.key = `${changes.event} ${changes.hops}`;
            this.set(chain);
            if (move && last) this.store.go({...changes, ...move(last.slice)});
            else this.store.change(changes);
        };
        this.task.cancel();
        if (slice) this.follow(slice, hops, finish);
        else finish(null);
    }

    /**
     * @param {Slice} slice
     * @param {number} hops
     */
    visit(slice, hops = 0) {
        this.select(slice, hops, (last) => this.camera.reveal(last));
    }

    get canGoBack() {
        const {chain} = this;
        return Boolean(chain?.next && !chain.next.step.end && !chain.leavesPage);
    }

    /** @param {number} hops How many more. */
    goBack(hops) {
        if (this.chain && this.canGoBack)
            this.visit(this.chain.hops[0].slice, this.store.state.hops + hops);
    }

    /**
     * Looks at one hop, and keeps the chain.
     * @param {Slice} slice
     */
    look(slice) {
        this.focus = slice;
        this.onChange();
        this.store.change(this.camera.reveal(slice));
    }
}
