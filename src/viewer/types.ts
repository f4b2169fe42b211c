// The types that the modules name in their comments. Only the type checker reads this.

export {};

declare global {
    type Chain = import("./data/chain.js").Chain;
    type Hop = import("./data/chain.js").Hop;
    type Columns = import("./data/columns.js").Columns;
    type Piece = import("./data/cover.js").Piece;
    type Label = import("./data/labels.js").Label;
    type Matches = import("./data/matches.js").Matches;
    type Entry = import("./data/packs.js").Entry;
    type Manifest = import("./data/run.js").Manifest;
    type Rank = import("./data/run.js").Rank;
    type Run = import("./data/run.js").Run;
    type Step = import("./data/run.js").Step;
    type Summary = import("./data/run.js").Summary;
    type Thread = import("./data/run.js").Thread;
    type Query = import("./data/search.js").Query;
    type Cause = import("./data/slice.js").Cause;
    type Slice = import("./data/slice.js").Slice;
    type Wait = import("./data/slice.js").Wait;
    type Totals = import("./data/totals.js").Totals;
    type Bins = import("./data/tracks.js").Bins;
    type Chunk = import("./data/tracks.js").Chunk;
    type Slices = import("./data/tracks.js").Slices;
    type Tile = import("./data/tracks.js").Tile;
    type Track = import("./data/tracks.js").Track;
    type Child = import("./dom.js").Child;
    type Content = import("./dom.js").Content;
    type App = import("./main.js").App;
    type State = import("./state.js").State;
    type Store = import("./state.js").Store;
    type Camera = import("./timeline/camera.js").Camera;
    type Finder = import("./timeline/finder.js").Finder;
    type Axis = import("./timeline/frame.js").Axis;
    type Frame = import("./timeline/frame.js").Frame;
    type Painter = import("./timeline/paint.js").Painter;
    type Raster = import("./timeline/raster.js").Raster;
    type Layout = import("./timeline/rows.js").Layout;
    type Row = import("./timeline/rows.js").Row;
}
