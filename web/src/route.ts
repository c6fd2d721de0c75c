// The address holds the view and all that the reader has chosen in it: #/VIEW?PARAMETERS.
import { useLayoutEffect, useState } from "preact/hooks";
import { focusMain, markFocus } from "./keys";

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

interface Left {
  scroll: number;
  findFocus: ReturnType<typeof markFocus>;
}
const leftOfVisit = new Map<number, Left>();

/** Goes back to where the reader was, as soon as the view has its answer. Returns a way to give up. */
function returnTo({ scroll, findFocus }: Left) {
  const observer = new MutationObserver(() => attempt());
  const attempt = () => {
    if (!document.querySelector("main .answer")) return;
    observer.disconnect();
    scrollTo(0, scroll);
    if (!document.activeElement?.matches("input")) findFocus?.()?.focus({ preventScroll: true });
  };
  observer.observe(document.body, { childList: true, subtree: true });
  attempt();
  return () => observer.disconnect();
}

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
      leftOfVisit.set(showing, { scroll: scrollY, findFocus: markFocus() });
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
    scrollTo(0, 0);
    if (document.activeElement === document.body) focusMain();
    const left = leftOfVisit.get(showing);
    return left && returnTo(left);
  }, [showing]);

  return route;
}
