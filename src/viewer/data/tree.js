// Turns the call tree of `mpiprof tree` round, or starts it at a function, as --up and --down do.

const FIGURES = /** @type {const} */ (["total_s", "self_s", "mpi_s", "wait_s", "caused_wait_s"]);

/** @typedef {Record<(typeof FIGURES)[number], number>} Figures */

/**
 * A node of the command's tree, and as much of its time as belongs to a branch.
 * @typedef {{node: Summary, figures: Figures}} Part
 */

/** @param {Summary} code A node, or any row with a name and a file. */
export function functionKey({name, file}) {
    return `${name}\n${file ?? ""}`;
}

/**
 * @template T
 * @param {Map<string, T[]>} groups
 * @param {string} key
 * @param {T} item
 */
function addTo(groups, key, item) {
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
}

/** A function, on all the paths that lead to it in one way. */
export class Branch {
    /**
     * @param {CallTree} tree
     * @param {Part[]} parts
     * @param {string} direction
     */
    constructor(tree, parts, direction) {
        this.tree = tree;
        this.parts = parts;
        this.direction = direction;
        this.code = parts[0].node;
        const sum = (/** @type {keyof Figures} */ key) =>
            this.code[key] === null
                ? null
                : parts.reduce((all, {figures}) => all + figures[key], 0);
        /** @type {Summary} The spread over the ranks does not add up, so only a single node has it. */
        this.figures = Object.fromEntries(FIGURES.map((key) => [key, sum(key)]));
        if (parts.length === 1 && parts[0].figures === this.code)
            this.figures.per_rank = this.code.per_rank;
    }

    /** Its callers or what it calls, the largest first. */
    get children() {
        const {tree, direction} = this;
        const parts = this.parts.flatMap(({node, figures}) => {
            if (direction !== "up") return tree.callees[node.id].map(wholeOf);
            return node.parent === null
                ? []
                : [{node: tree.nodes[node.parent], figures: {...figures}}];
        });
        return tree.branchesOf(parts, direction);
    }
}

/** @type {(node: Summary) => Part} */
const wholeOf = (node) => ({node, figures: /** @type {Figures} */ (node)});

export class CallTree {
    /** @param {Summary} answer */
    constructor({nodes}) {
        /** @type {Summary[]} */
        this.nodes = nodes;
        /** @type {Summary[][]} */
        this.callees = this.nodes.map(() => []);
        /** @type {Map<string, Summary[]>} The nodes of each function. */
        this.functions = new Map();
        for (const node of this.nodes) {
            this.callees[node.parent]?.push(node);
            if (node.kind !== "folded") addTo(this.functions, functionKey(node), node);
        }
        this.isFolded = this.nodes.some(({kind}) => kind === "folded");
    }

    /**
     * @param {Part[]} parts
     * @param {string} direction
     */
    branchesOf(parts, direction) {
        /** @type {Map<string, Part[]>} */
        const groups = new Map();
        for (const part of parts) addTo(groups, functionKey(part.node), part);
        return [...groups.values()]
            .map((group) => new Branch(this, group, direction))
            .sort((a, b) => b.figures.total_s - a.figures.total_s);
    }

    get top() {
        return this.branchesOf(
            this.nodes.filter(({parent}) => parent === null).map(wholeOf),
            "down",
        );
    }

    /**
     * A function's sum over all its callers. Under recursion, the way down begins at its outermost
     * frame, and the way up at its innermost.
     * @param {string} key
     * @param {string} direction
     */
    from(key, direction) {
        const parts = new Map(this.functions.get(key)?.map((node) => [node, wholeOf(node)]));
        for (const node of this.functions.get(key) ?? []) {
            let above = this.nodes[node.parent];
            while (above && (above.name !== node.name || above.file !== node.file))
                above = this.nodes[above.parent];
            const outer = parts.get(above);
            if (above && direction !== "up") parts.delete(node);
            if (!outer || direction !== "up") continue;
            outer.figures = {...outer.figures};
            for (const figure of FIGURES)
                if (figure !== "self_s") outer.figures[figure] -= node[figure];
        }
        return parts.size ? new Branch(this, [...parts.values()], direction) : null;
    }
}
