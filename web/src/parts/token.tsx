import { hasToken, setToken } from "../request";

export function TokenForm({ onToken }: { onToken: () => void }) {
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    setToken(String(new FormData(event.target as HTMLFormElement).get("token")).trim());
    onToken();
  };
  return (
    <form class="panel empty" onSubmit={submit}>
      <h1>This page needs a token</h1>
      <p>
        Open the whole address that podstall printed when it started, with its <code>?token=</code>. Each start prints a
        new one.
      </p>
      <p>If podstall runs in the cluster or was given a token file, paste the token from its Secret or that file.</p>
      <div class="filters">
        <input name="token" type="password" aria-label="Token" required pattern="\s*[ -~]+\s*" />
        <button type="submit">Open</button>
      </div>
      {hasToken() && (
        <p class="bad" role="alert">
          That token was refused.
        </p>
      )}
    </form>
  );
}
