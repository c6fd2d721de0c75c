// How far the page can be trusted at the moment, and the badge and banners that say so.
import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Status } from "../api";
import { clock, count, moment } from "../format";
import type { Live } from "../live";

const STATES = {
  loading: ["Loading", "quiet"],
  live: ["Live", "good"],
  partial: ["Live, in part", "warn"],
  dump: ["Dump", "info"],
  outOfContact: ["Out of contact", "bad"],
  unreachable: ["Out of contact", "bad"],
  denied: ["No access", "bad"],
  locked: ["Locked", "quiet"],
} as const;

function stateOf({ data, failure }: Live<Status>): keyof typeof STATES {
  if (failure) return failure.status === 401 ? "locked" : "unreachable";
  if (data?.state === "live" && data.missing.length) return "partial";
  return data?.state ?? "loading";
}

export function contactOf(live: Live<Status>) {
  const state = stateOf(live);
  const [label, tone] = STATES[state];
  return { ...live, state, label, tone, alarming: tone === "bad" };
}

export const Contact = createContext(contactOf({}));

export function ContactBadge() {
  const { data, label, tone } = useContext(Contact);
  const source = [data?.name.replace(/^https:\/\//, ""), data?.namespaces.join(", "), data?.selector];
  const text = source.filter(Boolean).join(" · ");
  return (
    <span class="contact">
      <span class="source" title={text}>
        {text}
      </span>
      <span class={`pill ${tone}`} role="status">
        {label}
      </span>
    </span>
  );
}

export const Banner = (props: { tone: string; title: string; children?: ComponentChildren }) => (
  <div class={`banner ${props.tone}`} role={props.tone === "bad" ? "alert" : "note"}>
    <strong>{props.title}</strong> {props.children}
  </div>
);

const More = ({ summary, lines }: { summary: string; lines: string[] }) =>
  lines.length ? (
    <details>
      <summary>{summary}</summary>
      {lines.map((line) => (
        <p key={line}>{line}</p>
      ))}
    </details>
  ) : null;

function MissingRights({ missing }: Pick<Status, "missing">) {
  const resources = [...new Set(missing.map((each) => each.resource))].join(", ");
  return (
    <Banner tone="warn" title={`No right to read ${resources}.`}>
      Stalls, causes and roots that only these would show are missing.
      <More summary="What the API server said" lines={missing.map((each) => each.message)} />
    </Banner>
  );
}

export function Banners() {
  const { state, data, failure, received } = useContext(Contact);
  return (
    <div class={`banners ${state}`}>
      {state === "unreachable" && (
        <Banner tone="bad" title={`Out of contact with podstall${received ? ` since ${clock(received)}` : ""}.`}>
          {failure?.message} Nothing here is current. The page keeps trying.
        </Banner>
      )}
      {state === "outOfContact" && data && (
        <Banner
          tone="bad"
          title={`Out of contact with the cluster${data.since && ` since ${clock(new Date(data.since))}`}.`}
        >
          Nothing here is current. {data.problem}
        </Banner>
      )}
      {state === "denied" && (
        <Banner tone="bad" title="No right to read Pods.">
          {data?.problem}
        </Banner>
      )}
      {state === "loading" && data?.problem && (
        <Banner tone="bad" title="The cluster has not been read yet.">
          {data.problem}
        </Banner>
      )}
      {state === "partial" && data && <MissingRights missing={data.missing} />}
      {state === "dump" && data && (
        <Banner tone="info" title="This is a dump, not a live cluster.">
          It is judged as of {moment(new Date(data.at))}.
          <More summary={count(data.notes.length, "note")} lines={data.notes} />
        </Banner>
      )}
    </div>
  );
}
