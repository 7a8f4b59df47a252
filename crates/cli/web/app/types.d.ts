// What the server sends (src/page and src/viewer), and the libraries that come as globals.

type Metric = "calls" | "wall" | "cpu" | "memory" | "peak" | "allocated" | "live" | "peak_live";
/** Holds only the metrics that were measured. */
type ByMetric<T> = Record<Metric, T>;
type Params = Record<string, string | number | null | undefined>;
type Markup = import("lit-html").TemplateResult;

interface Boot {
  formats: [name: string, description: string][];
  profile: ProfileDocument | null;
  timeline: Timeline | null;
  metric: Metric | null;
}

interface Status {
  folder: string;
  version: number;
  runs: number;
  files: number;
  waiting: number;
  trouble: string | null;
  running: Presence[];
}

interface Presence {
  id: string;
  host: string | null;
  pid: number | null;
  task: string;
  age_ns: number;
  state: string;
  call: string;
  place: string | null;
  for_ns: number;
  stack: [name: string, place: string | null][];
}

interface Timeline {
  length: number;
  response: number | null;
  caveat: string;
  memory: [time: number, bytes: number][];
  labels: {
    text: string;
    kind: string;
    site: string | null;
    function: number | null;
    frame: number | null;
  }[];
  tracks: ({ title: string; content: "exact" | "transfers" | "calls" } & Record<
    "label" | "row" | "start" | "length" | "busy" | "count",
    number[]
  >)[];
  frames: [parent: number, id: number, place: string | null][];
}

interface Finding {
  title: string;
  evidence: string;
  subject: string | null;
  place: { text: string } | null;
  function: number | null;
  remedy: string;
  saving_ns: number;
}

interface Facts {
  started: number;
  method: string | null;
  target: string | null;
  status: number | null;
  failed: boolean;
  host: string | null;
  phpVersion: string | null;
  labels: [name: string, value: string][];
  mode: "hierarchical" | "sampled" | null;
  reason: "manual" | "auto" | "slow" | "triggered" | "imported";
  cutShort: boolean;
  died: boolean;
  killed: boolean;
  part: number;
  earlyEnd: string | null;
  /** Until the response. */
  duration: number | null;
  afterResponse: number | null;
  wall: number | null;
  cpu: number | null;
  peak: number | null;
  peakIsLowerBound: boolean;
  calls: number | null;
  queries: number | null;
  split: Share[] | null;
}

interface Share {
  kind: string;
  title: string;
  time: number;
  percent: number;
}

interface RunEntry extends Facts {
  id: string;
  file: string;
  damage: string | null;
  processes: number;
  children: RunEntry[];
}

interface Spread {
  count: number;
  median: number | null;
  p95: number | null;
}

interface Trend extends Spread {
  start: number;
  step: number;
  spreads: Spread[];
}

interface RunList {
  matched: number;
  page: number;
  pageRows: number;
  newest: number;
  cutAt: number | null;
  trend: Trend;
  rows: RunEntry[];
}

interface Route {
  name: string;
  requests: number;
  others: number;
  killed: number;
  afterResponse: number | null;
  slowestRun: string | null;
  causes: { kind: string; title: string; percent: number; what: string | null }[];
  share: number;
  trend: Trend;
}

interface RouteList {
  newest: number;
  cutAt: number | null;
  trend: Trend;
  routes: Route[];
}

interface Source {
  runs: number;
  processes: number;
  matched: number;
  otherMode: number;
  band: "middle" | "slowest" | null;
  isPartial: boolean;
  id: string | null;
  route: string | null;
  hasPeers: boolean;
  file: string | null;
  first: number;
  last: number;
}

interface Heap {
  bytes: number;
  isComplete: boolean;
  holders: { name: string; bytes: number; origin: string | null; function: number | null }[];
  classes: [name: string, objects: number, bytes: number][];
  usage: number[];
  remainder: string | null;
}

interface Listing {
  lines: { number: number; text: string | null }[];
  withheld: string | null;
}

interface FunctionTable {
  name: string[];
  kind: string[];
  file: (number | null)[];
  line: number[];
  files: string[];
}

interface Tree<Costs = unknown> {
  estimated: boolean;
  parent: number[];
  function: number[];
  own: Costs;
  /** What to draw in place of `own`, where some of that is negative. */
  width: Partial<Costs>;
}

interface Grouping {
  name: string[];
  group: number[];
  own: ByMetric<number[]>;
  inclusive: ByMetric<number[]> | null;
}

interface Issuer {
  function: number;
  text: string;
  count: number;
  wall: number;
}

interface Operation {
  kind: "sql" | "cache" | "http" | "wait";
  label: string;
  statuses: string;
  hasDetail: boolean;
  count: number;
  most: number;
  repeated: boolean;
  wall: number;
  issuers: Issuer[];
}

interface ProfileDocument {
  source: Source;
  facts: Facts;
  metrics: Metric[];
  primary: Metric;
  total: ByMetric<number>;
  functions: FunctionTable;
  own: ByMetric<number[]>;
  inclusive: ByMetric<number[]>;
  listed: number[];
  tree: Tree<ByMetric<number[]>>;
  calls: {
    caller: number[];
    callee: number[];
    cost: ByMetric<number[]>;
    recursive: number[];
    entering: ByMetric<number[]>;
    asCallee: ByMetric<number[]>;
  };
  groupings: Record<"package" | "namespace" | "folder", Grouping>;
  io: Operation[];
  lines: {
    function: number[];
    number: number[];
    inclusive: Partial<ByMetric<number[]>>;
    caveat: string | null;
  };
  heap: Heap | null;
  notices: string[];
  findings: Finding[];
  /** The functions that some of their own callees call again. */
  overlapping: number[];
  hasDetails: boolean;
  hasTimeline: boolean;
  knowsFiles: boolean;
  flaws: string[];
}

interface Change {
  before: number;
  after: number;
  noise: number | null;
  verdict: "real" | "noise" | "unknown";
}

interface FunctionChange {
  function: number;
  isNew: boolean;
  isGone: boolean;
  calls: Change;
  own: Change;
  inclusive: Change;
}

interface Comparison {
  sides: { source: Source; facts: Facts }[];
  metrics: Metric[];
  metric: Metric;
  total: Change;
  calls: Change;
  verdict: string;
  advice: string | null;
  parts: { kind: string; title: string; wall: Change }[];
  io: { label: string; place: { text: string } | null; count: Change; wall: Change }[];
  functions: FunctionTable;
  changes: FunctionChange[];
  worse: number[];
  better: number[];
  tree: Tree<number[][]>;
}

interface Column<Row> {
  key: string;
  title: string;
  /** Class names: `number` aligns right, `wide` takes the spare room, `extra` may be left out. */
  style: string;
  cell: (row: Row) => unknown;
  /** What to sort by, or `true` where the server sorts. */
  order?: ((row: Row) => number | string) | true;
}

declare const uPlot: typeof import("uplot");
