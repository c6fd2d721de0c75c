// The address holds the view and all that the reader has chosen in it: #/VIEW?PARAMETERS.
import { useLayoutEffect, useState } from "preact/hooks";

export type Parameters = Record<string, string | undefined>;
export interface Route {
  view: string;
  parameters: Parameters;
}

export function withQuery(path: string, parameters: Parameters): string {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(parameters)) if (value) query.set(key, value);
  return query.size ? `${path}?${query}` : path;
}

export const hrefOf = (view: string, parameters: Parameters = {}) => withQuery(`#/${view}`, parameters);

function current(): Route {
  const [, view, query] = /^#?\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { view: view || "now", parameters: Object.fromEntries(new URLSearchParams(query)) };
}

/** Changes parameters of the view that is showing, without adding a step to the Back button. */
export function amend(changes: Parameters) {
  const { view, parameters } = current();
  history.replaceState(history.state, "", hrefOf(view, { ...parameters, ...changes }));
  dispatchEvent(new Event("amend"));
}

const scrollOfVisit = new Map<number, number>();

/** A number for this entry of the browser's history. */
function visit(): number {
  if (typeof history.state !== "number") history.replaceState(Math.random(), "");
  return history.state;
}

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  const [showing, setShowing] = useState(visit);

  useLayoutEffect(() => {
    const follow = () => {
      scrollOfVisit.set(showing, scrollY);
      setRoute(current());
      setShowing(visit());
    };
    const over = new AbortController();
    addEventListener("hashchange", follow, { signal: over.signal });
    addEventListener("amend", follow, { signal: over.signal });
    return () => over.abort();
  }, [showing]);

  // The browser would restore the position before the view has been drawn.
  useLayoutEffect(() => {
    history.scrollRestoration = "manual";
    scrollTo(0, scrollOfVisit.get(showing) ?? 0);
    if (document.activeElement === document.body) document.querySelector("main")?.focus({ preventScroll: true });
  }, [showing]);

  return route;
}
