// One request to the server, with the reader's token if it needs one.
import type { ApiError } from "./api";

const TOKEN = "podstall-token";

export interface Failure {
  /** The HTTP status, or 0 if there was no answer. */
  status: number;
  message: string;
  reason?: ApiError["reason"];
}

// The browser keeps both stores for this host and port alone.
const token = () => sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN);

export const hasToken = () => token() !== null;
export const setToken = (typed: string) => sessionStorage.setItem(TOKEN, typed);

/** Moves ?token= to where other tabs find it too, so that an address copied from the page does not hold it. */
export function takeTokenFromAddress() {
  const address = new URL(location.href);
  const given = address.searchParams.get("token");
  if (given === null) return;
  sessionStorage.removeItem(TOKEN);
  localStorage.setItem(TOKEN, given.replace(/[^!-~]/g, ""));
  address.searchParams.delete("token");
  history.replaceState(history.state, "", address);
}

export async function request<T>(url: string, signal: AbortSignal): Promise<{ data: T } | { failure: Failure }> {
  const headers: HeadersInit = hasToken() ? { Authorization: `Bearer ${token()}` } : {};
  let status = 0;
  try {
    const response = await fetch(`api/v1/${url}`, { headers, signal, cache: "no-store" });
    status = response.status;
    const body = await response.json();
    if (response.ok) return { data: body };
    const { error = `The answer was status ${status}.`, reason } = body as ApiError;
    return { failure: { status, message: String(error), reason } };
  } catch {
    const message = status ? `The answer, of status ${status}, is not podstall's.` : "podstall does not answer.";
    return { failure: { status, message } };
  }
}
