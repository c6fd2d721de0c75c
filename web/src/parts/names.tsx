// Objects and times, as every view names them.
import type { Time } from "../api";
import { between, duration, moment } from "../format";
import { hrefOf } from "../route";

export interface Ref {
  kind: string;
  namespace: string;
  name: string;
}

export const workloadOf = (of: { namespace: string; workloadKind: string; workload: string }): Ref => ({
  kind: of.workloadKind,
  namespace: of.namespace,
  name: of.workload,
});

export const idOf = (ref: Ref) => `${ref.namespace}/${ref.kind}/${ref.name}`;
export const hrefTo = (view: string, { namespace, kind, name }: Ref, pod?: string) =>
  hrefOf(view, { namespace, kind, name, pod });

/** The namespace is left out if it is `within`. */
export const Name = ({ of, within }: { of: Ref; within?: string }) => (
  <span class="name">
    <span class="kind">{of.kind.toLowerCase()}/</span>
    <wbr />
    <b>{of.name}</b>
    {of.namespace && of.namespace !== within && <span class="namespace"> in {of.namespace}</span>}
  </span>
);

/** `row` makes it a stop for the keys j and k. */
export const WorkloadLink = (props: { to: Ref; within?: string; pod?: string; row?: boolean }) => (
  <a href={hrefTo("workload", props.to, props.pod)} data-row={props.row || undefined}>
    <Name of={props.to} within={props.within} />
  </a>
);

/** Counted up to the answer's own time, which stands still in a dump. */
export const Age = ({ since, at }: { since: Time; at: Time }) =>
  since ? (
    <time dateTime={since} title={`Since ${moment(new Date(since))}`}>
      {duration(Math.floor(between(since, at)))}
    </time>
  ) : null;
