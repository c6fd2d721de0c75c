// One request to the server, with the reader's token if it needs one.
import type { ApiError } from "./api";

const TOKEN = "podstall-token";

export interface Failure {
  /** The HTTP status, or 0 if there was no answer. */
  status: number;
  message: string;
}

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
export const setToken = (token: string) => sessionStorage.setItem(TOKEN, token);

export async function request<T>(url: string, signal: AbortSignal): Promise<{ data: T } | { failure: Failure }> {
  const headers: HeadersInit = hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem(TOKEN)}` } : {};
  let status = 0;
  try {
    const response = await fetch(`api/v1/${url}`, { headers, signal, cache: "no-store" });
    status = response.status;
    const body = await response.json();
    if (response.ok) return { data: body };
    return { failure: { status, message: String((body as ApiError).error ?? `The answer was status ${status}.`) } };
  } catch {
    const message = status ? `The answer, of status ${status}, is not podstall's.` : "podstall does not answer.";
    return { failure: { status, message } };
  }
}
