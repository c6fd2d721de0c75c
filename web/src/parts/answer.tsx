// What a view shows while it has no answer, an old one or an empty one.
import type { ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import { clock, number } from "../format";
import type { Live } from "../live";
import type { Failure } from "../request";
import { amend, hrefOf, useRoute } from "../route";
import { Banner, Contact } from "./contact";
import { KeepPlace } from "./place";

export const Empty = (props: { title: string; tone?: string; children?: ComponentChildren }) => (
  <div class="panel empty">
    <h2 class={props.tone}>{props.title}</h2>
    <p>{props.children}</p>
  </div>
);

/** An empty list. It is called empty only as far as podstall can see. */
export function Nothing(props: { title: string; good?: boolean; children: ComponentChildren }) {
  const { state, alarming } = useContext(Contact);
  if (state === "denied") return <Empty title="Unknown: Pods cannot be read">{props.children}</Empty>;
  if (alarming || state === "loading") return <Empty title="Unknown while out of contact">{props.children}</Empty>;
  const limit = state === "dump" ? " in this dump" : state === "partial" ? " in what can be read" : "";
  return (
    <Empty title={props.title + limit} tone={props.good && !limit ? "good" : undefined}>
      {props.children}
    </Empty>
  );
}

function OutOfSight({ failure: { reason, message } }: { failure: Failure }) {
  const { view, parameters } = useRoute();
  const watched = useContext(Contact).data?.namespaces ?? [];
  const isAll = watched.length === 1 && reason === "noSuchNamespace";
  return (
    <Empty title={reason === "notWatched" ? "Not watched" : "This namespace does not exist"}>
      {message.replace(/^n/, "N").replace(/[^?]$/, "$&.")}{" "}
      {parameters.namespace && !isAll && <a href={hrefOf(view === "workload" ? "now" : view)}>See what is watched.</a>}
    </Empty>
  );
}

export function Answer<T>({ live, children }: { live: Live<T>; children: (data: T) => ComponentChildren }) {
  const contact = useContext(Contact);
  const { data, failure, received, pending } = live;
  if (failure?.reason) return <OutOfSight failure={failure} />;
  if (!data) {
    if (contact.state === "denied") return <Empty title="Unknown: Pods cannot be read" />;
    if (failure && contact.state !== "loading") return <Empty title="This cannot be shown">{failure.message}</Empty>;
    return <p class="loading">Loading…</p>;
  }
  const stale = failure || contact.alarming;
  return (
    <KeepPlace>
      {failure && contact.state !== "unreachable" && (
        <Banner tone="bad" title={`This has not been updated since ${clock(received)}.`}>
          {failure.message}
        </Banner>
      )}
      <Contact.Provider value={failure ? { ...contact, alarming: true } : contact}>
        <div class={stale ? "answer stale" : "answer"} aria-busy={pending}>
          {children(data)}
        </div>
      </Contact.Provider>
    </KeepPlace>
  );
}

const MOST = 1000;

/** Ends a list that the server has cut short. */
export const Rest = ({ shown, matched }: { shown: number; matched: number }) =>
  matched > shown ? (
    <p class="rest">
      {number(shown)} of {number(matched)}.{" "}
      {shown < MOST ? (
        <button type="button" onClick={() => amend({ limit: String(Math.min(MOST, shown + 200)) })}>
          Show more
        </button>
      ) : (
        "Search or filter to see the rest."
      )}
    </p>
  ) : null;
