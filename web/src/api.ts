// What the server answers under api/v1. Text is "" where it does not apply. Times are RFC 3339, and lengths are seconds.
// test/e2e/page/test_types.py holds these types to real answers, and to what the commands print with -o json.

export type Time = string;
export interface ApiError {
  error: string;
  reason?: "notWatched" | "noSuchNamespace"; // Of the namespace that was asked about.
}

// GET api/v1/status: always answers at once, also while loading
export interface Status {
  version: string;
  source: "cluster" | "files" | "controller"; // "controller": no logs, nothing that a container wrote.
  name: string; // The API server's address, or the files' names; "" in the controller.
  namespaces: string[]; // What is watched. Empty for all.
  selector: string;
  at: Time; // Now, or the moment at which a dump is judged.
  // "loading": the first lists are not in, and other requests get 503. "outOfContact": answers are stale.
  // "denied": Pods may not be read, so an empty list means nothing.
  state: "loading" | "live" | "outOfContact" | "denied" | "dump";
  since: Time; // When contact was lost; else "".
  problem: string; // A sentence, for "outOfContact", "denied", and a "loading" that fails.
  missing: { resource: string; namespace: string; message: string }[]; // Rights that it lacks.
  notes: string[]; // Of a dump: when it is judged, and what it lacks.
  history: { enabled: boolean; problem: string };
}

// GET api/v1/stalls[?namespace=]: as `explain -o json`. For scripts; the page does not poll it.
export interface Link {
  kind: string;
  namespace: string;
  name: string;
  cause: string;
  subcause: string; // A finer cause, or "".
  message: string;
  quote: string; // The container's line that says why, or "". Always "" in the controller.
}
export interface Change {
  field: string;
  from: string;
  to: string;
}
export interface OfWorkload {
  namespace: string;
  workloadKind: string;
  workload: string;
}
export interface Summary extends OfWorkload {
  kind: string;
  name: string;
  node: string;
  status: string;
  stage: string;
  since: Time;
  stalled: boolean;
  failed: boolean;
  stallsAt: Time;
  holder: string;
  cause: string;
  subcause: string; // These two as in Link.
  quote: string;
  container: string;
  message: string;
}
export interface Manager {
  kind: string; // Helm's Release, Argo CD's Application, or Flux's Kustomization or HelmRelease.
  namespace: string;
  name: string;
}
export interface Item extends Summary {
  topOwnerKind: string; // The custom resource at the top of its owners, or "".
  topOwner: string;
  manager: Manager | null;
  root: Link | null;
  chain: Link[]; // From the workload to its root; empty if the fault is its own. A link on the way may have cause "".
  unseen: string; // Without a root: what could not be seen, if that is why.
  suspicion: string; // Without a root: what may be one, and why that is not sure.
  changes: Change[]; // What the rollout changed, the likeliest first.
  undo: string[]; // The commands that take it back. They are in `next` too.
  evidence: string[];
  log: string[];
  next: string[]; // Commands to copy.
  fix: string;
  prevention: string;
}
export interface Stalls {
  items: Item[];
  at: Time;
  notes: string[];
}

// Now: GET api/v1/incidents?q=&namespace=&cause=&owner=&sort=&limit=&name= (limit: 100, at most 1000)
// The server searches and filters. `q`: words that must all occur. `owner`: a value of facets.owners ("team=shop").
// `name`: the id of an incident of which to give up to 1000 rows.
// Alike Pods of one workload.
export interface Row extends Summary {
  pod: string; // The one that has had it longest; "" where Pods are refused.
  pods: number;
  of: number; // 2 of the workload's 3.
  owners: string[]; // "team=shop". Only with `ownerLabels` in the configuration.
}
export interface IncidentRow extends Row {
  singledOut: boolean; // The filters take it, but not every row of its incident.
  foundPod: string; // The Pod that `q` has found by its name or its owner's, or "".
  foundPods: number; // How many of `pods` the filters take.
  via: string[]; // "service/api": the links between its workload and the root.
}
export interface Incident {
  id: string; // Stable: "namespace/kind/name" of the root.
  root: Link; // The one thing to fix: the workload itself where it has no other root. `message` is the sentence.
  stalled: boolean; // false: only starting, within its limit. These come last.
  since: Time;
  workloads: number;
  pods: number; // All that it holds, the root's own included.
  rows: IncidentRow[]; // Those that the filters take come first, and then the root's own. At most 20.
  moreRows: number;
}
export interface Facet {
  value: string;
  count: number;
}
export interface Incidents {
  at: Time;
  incidents: Incident[]; // Worst first.
  matched: number; // Incidents that pass the filters, before `limit`.
  filtered: boolean;
  pending: boolean; // A newer answer is on its way: ask again soon.
  allIncidents: number; // Stalled or failed, whatever the filters.
  // Of the rows that the filters take. `pods` is all that podstall knows of.
  totals: {
    incidents: number;
    stalledWorkloads: number;
    failedWorkloads: number;
    stalledPods: number;
    startingPods: number;
    pods: number;
  };
  facets: { namespaces: Facet[]; causes: Facet[]; owners: Facet[] }; // Each under the other filters.
}

// One object: GET api/v1/workload?namespace=&kind=&name=[&pod=&tail=] (kind and tail as `explain` takes them)
// 404 only if it is not there (any more). A healthy one has no rows, and the timeline of its newest Pod.
export interface TimelineStep {
  name: string; // "PodScheduled", "init migrate", "container app", "Ready"
  nested: boolean; // A container, between the conditions.
  state: "done" | "current" | "ahead";
  start: number | null; // Seconds from the Pod's creation; null if unknown.
  took: number | null; // Up to `at` for the current one.
  usual: number | null; // What this step usually takes in this workload.
  detail: string;
}
export interface Log {
  container: string;
  previous: boolean;
  lines: string[];
  deciding: number | null; // The index of the line that `item.quote` is from.
  linesAfter: number; // Later ones that are left out.
  longerTail: number | null; // The `tail` to ask for next, if there may be more.
  problem: string; // Why it could not be read.
}
export interface Workload {
  at: Time;
  namespace: string;
  kind: string;
  name: string;
  // "attemptFailed": a Job may try again. "root": it has no stall of its own, but holds others up.
  verdict: "stalled" | "failed" | "attemptFailed" | "starting" | "root" | "unknown" | "well";
  exists: boolean; // false for one that is known only by what needs it.
  pods: number;
  rows: Row[]; // Worst first. Pass a row's `pod` to see that one.
  item: Item | null; // Of `pod`, or of the worst. For a healthy Pod, `stage` and `cause` are "". Null without Pods or stall.
  created: Time; // Of that Pod.
  timeline: TimelineStep[]; // Empty where there is no Pod.
  rollout: { from: number; to: number } | null; // The revisions that item.changes compares.
  changed: string; // In the controller, in place of those: a line that names the fields.
  log: Log | null; // Null if no log bears on the cause, and always in the controller.
  holds: OfWorkload[]; // Those whose root this is. At most 100.
  holdsCount: number;
  notes: string[];
  pending: boolean; // A part of it, or a newer answer, is on its way: ask again soon.
}

// Start-up: GET api/v1/startup?q=&namespace=&kind=&name=&limit=
// The items are those of `startup -o json`.
export interface StartupStep {
  step: "scheduling" | "preparing" | "pull" | "init" | "readiness";
  container: string;
  title: string; // "init container migrate"
  unexplained: boolean; // A pull that no Event shows, and that may have been a wait.
  medianSeconds: number | null;
  longestSeconds: number | null;
  pods: number;
}
export interface Revision {
  revision: number | null;
  hash: string; // "" where the workload has no revisions.
  pods: number;
  seconds: number | null; // Null until a Pod has got through every step.
  atLeast: boolean; // Some of its times are lost.
  heldSeconds: number; // The part of `seconds` that is in no step.
  remarks: string[];
  initSeconds: number;
  steps: StartupStep[];
}
export interface WorkloadStartup extends OfWorkload {
  replicas: number;
  initSecondsPerRollout: number;
  revisions: Revision[]; // The newest first; never empty.
  // Null unless the newest is markedly slower than an earlier one.
  slower: {
    step: StartupStep["step"];
    container: string;
    fromSeconds: number;
    toSeconds: number;
    fromHash: string; // That revision's.
    message: string;
  } | null;
  event: string | null; // Only the command and saved files give it.
}
export interface Startup {
  at: Time;
  items: WorkloadStartup[];
  matched: number;
  namespaces: Facet[];
} // Costliest first.

// Init overhead: GET api/v1/overhead?q=&namespace=&limit=&sort=
export interface Amount {
  cpuMillis: number;
  memoryBytes: number;
}
export interface WorkloadOverhead extends OfWorkload {
  pods: number;
  overhead: Amount; // Of all its Pods.
  exits: { container: string; code: number; count: number }[]; // Of init containers.
}
export interface Overhead {
  at: Time;
  total: Amount;
  matched: number; // `total`, `series` and `exits` follow `namespace`, not `q`.
  series: ({ at: Time } & Amount)[]; // Since the program started, at most a day; one point for a dump.
  exits: { code: number; count: number }[];
  items: WorkloadOverhead[]; // The largest first.
  namespaces: Facet[];
}
// As in `overhead -o json`.
export interface Recommendation {
  name: string;
  declared: Amount;
  recommended: Amount;
  leftAsDeclared?: { cpu?: string; memory?: string }; // Why.
}
// GET api/v1/patch?namespace=&kind=&name=: it lists Pods, so ask only while a row is open.
export interface Patch {
  containers: (Recommendation & { text: string })[]; // text: "migrate: cpu 2 -> 250m, ..."
  saving: Amount;
  patch: string; // YAML, as `overhead -o patch`; "" if it would free nothing.
  reason: string; // Why there is no patch, or "".
  command: string; // As `overhead -o commands`.
  notes: string[];
}

// History: GET api/v1/history?since=24h&q=&namespace=&kind=&name=&limit= (limit: 500)
export interface Episode extends OfWorkload {
  pods: number;
  stage: string;
  holder: string;
  cause: string;
  subcause: string;
  message: string;
  root: Link | null;
  since: Time;
  until: Time; // "" while ongoing.
  outcome: "recovered" | "deleted" | "failed" | "ongoing" | "unknown";
  past: boolean; // It has outlasted its root, or its cause if it has no root.
}
export interface Exits {
  from: Time;
  stepSeconds: number;
  completeFrom: Time; // "" unless earlier ones may have been dropped.
  // The commonest, failures first. `container` is "" unless one workload was asked for.
  rows: { container: string; code: number; count: number; counts: number[] }[];
  matched: number;
}
export interface History {
  at: Time;
  from: Time;
  enabled: boolean; // false without --history: say how to turn it on.
  problem: string; // The file cannot be read or written.
  items: Episode[]; // The newest first, or as `sort` asks.
  more: boolean; // `limit` left some out.
  // The ones that keep coming back, the most often first.
  recurring: (OfWorkload & { causes: string[]; count: number; seconds: number; last: Time })[];
  recurringMatched: number;
  exits: Exits; // Of init containers. They follow no `q`.
}
