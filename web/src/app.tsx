// The frame around every view.
import type { FunctionComponent } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Status } from "./api";
import { useLive } from "./live";
import { Empty } from "./parts/answer";
import { Banners, Contact, ContactBadge, contactOf } from "./parts/contact";
import { ThemeButton } from "./parts/theme";
import { TokenForm } from "./parts/token";
import { hrefOf, type Parameters, useRoute } from "./route";
import { HistoryView } from "./views/history";
import { NowView } from "./views/now";
import { OverheadView } from "./views/overhead";
import { StartupView } from "./views/startup";
import { WorkloadView } from "./views/workload";
import "./app.css";

const TABS = new Map([
  ["now", "Now"],
  ["startup", "Start-up"],
  ["overhead", "Init overhead"],
  ["history", "History"],
]);
const VIEWS = new Map<string, FunctionComponent<{ parameters: Parameters }>>([
  ["now", NowView],
  ["workload", WorkloadView],
  ["startup", StartupView],
  ["overhead", OverheadView],
  ["history", HistoryView],
]);

const NoSuchView = () => (
  <Empty title="There is no such view">
    <a href={hrefOf("now")}>See what is stalled now.</a>
  </Empty>
);

export function App() {
  const [attempt, setAttempt] = useState(0);
  return <Frame key={attempt} onToken={() => setAttempt(attempt + 1)} />;
}

function Frame({ onToken }: { onToken: () => void }) {
  const { view, parameters } = useRoute();
  const live = useLive<Status>("status", {}, 2);
  const contact = contactOf(live);
  const View = VIEWS.get(view) ?? NoSuchView;
  const subject = view === "workload" ? `${parameters.namespace}/${parameters.name}` : "";

  const title = [contact.alarming && contact.label, subject || TABS.get(view), "podstall"].filter(Boolean).join(" · ");
  useEffect(() => {
    document.title = title;
  }, [title]);

  return (
    <Contact.Provider value={contact}>
      <header class="top">
        <div>
          <span class="brand">
            <img src="icon.svg" alt="" width="22" height="22" />
            podstall
          </span>
          <nav aria-label="Views">
            {[...TABS].map(([name, label]) => (
              <a
                key={name}
                href={hrefOf(name, { namespace: view === "workload" ? "" : parameters.namespace })}
                aria-current={name === view ? "page" : undefined}
              >
                {label}
              </a>
            ))}
          </nav>
          <ContactBadge />
          <ThemeButton />
        </div>
      </header>
      <Banners />
      <main tabIndex={-1}>
        {contact.state === "locked" ? (
          <TokenForm onToken={onToken} />
        ) : (
          <View key={`${view} ${subject && parameters.kind} ${subject}`} parameters={parameters} />
        )}
      </main>
      <footer>
        <span class="keys">
          <kbd>/</kbd> search <kbd>j</kbd>
          <kbd>k</kbd> next and previous <kbd>1</kbd>–<kbd>4</kbd> views
        </span>
        <span>
          podstall {live.data?.version} · read-only · <a href="licenses.txt">licences</a>
        </span>
      </footer>
    </Contact.Provider>
  );
}
