import { render } from "preact";
import "./base.css";
import { App } from "./app";
import { onKey } from "./keys";
import { restoreTheme } from "./parts/theme";
import { takeTokenFromAddress } from "./request";

takeTokenFromAddress();
restoreTheme();
addEventListener("keydown", onKey);
render(<App />, document.getElementById("page") as HTMLElement);
