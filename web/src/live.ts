// Answers that keep themselves up to date.
import { useEffect, useState } from "preact/hooks";
import { type Failure, request } from "./request";
import { type Parameters, withQuery } from "./route";

const TIMEOUT_MS = 8_000;
const RETRY_MS = 2_000;
const UNFINISHED_MS = 400;
const HIDDEN_MS = 30_000;
const REMEMBERED = 8;

export interface Live<T> {
  /** The last good answer. It stays while requests fail, unless its namespace is out of sight. */
  data?: T;
  /** When that came, by the browser's clock. */
  received?: Date;
  failure?: Failure;
  /** `data` is from before the reader's last step, and a newer answer is on its way. */
  pending?: boolean;
}

// So that Back finds a view as it was left.
const remembered = new Map<string, Live<unknown>>();

function remember(url: string, live: Live<unknown>) {
  remembered.delete(url);
  remembered.set(url, live);
  for (const oldest of [...remembered.keys()].slice(0, -REMEMBERED)) remembered.delete(oldest);
}

const isUnfinished = (data: object) => "pending" in data && data.pending === true;

/** Asks again `seconds` after each answer. With 0, it stops at the first good one. */
export function useLive<T extends object>(path: string, parameters: Parameters, seconds: number): Live<T> {
  const url = withQuery(path, parameters);
  const { namespace } = parameters;
  const [last, setLast] = useState<{ url: string; namespace?: string; live: Live<T> }>();

  useEffect(() => {
    const left = new AbortController();
    let timer: number | undefined;
    const ask = async () => {
      clearTimeout(timer);
      timer = undefined;
      const answer = await request<T>(url, AbortSignal.any([left.signal, AbortSignal.timeout(TIMEOUT_MS)]));
      if (left.signal.aborted) return;
      if ("failure" in answer && answer.failure.reason) {
        remembered.delete(url);
        setLast({ url, namespace, live: answer });
      } else if ("failure" in answer) {
        const before = remembered.get(url) as Live<T> | undefined;
        setLast((shown) => ({ url, namespace, live: { ...(shown?.url === url ? shown.live : before), ...answer } }));
      } else {
        const live = { ...answer, received: new Date() };
        remember(url, live);
        setLast({ url, namespace, live });
        if (!seconds) return;
      }
      const pause = "failure" in answer ? RETRY_MS : isUnfinished(answer.data) ? UNFINISHED_MS : seconds * 1000;
      timer = setTimeout(ask, document.hidden ? HIDDEN_MS : pause);
    };
    document.addEventListener("visibilitychange", () => timer && !document.hidden && ask(), { signal: left.signal });
    ask();
    return () => {
      left.abort();
      clearTimeout(timer);
    };
  }, [url, namespace, seconds]);

  if (last?.url === url) return last.live;
  // What was said of one namespace, above all that it is well, must not stand for another.
  const shown = last?.namespace === namespace ? last?.live : undefined;
  return { ...((remembered.get(url) as Live<T> | undefined) ?? shown), failure: undefined, pending: true };
}
