import "./ui/tokens.css";
import "./ui/controls.css";
import "./ui/text.css";
import "./ui/code-box.css";
import "./graph/graph.css";
import "./form/form.css";
import "./editor/editor.css";
import "./shell/shell.css";
import "./pages/pages.css";
import "./pages/table.css";
import { createElement } from "react";
import { createRoot } from "react-dom/client";
import { draftsUnder } from "./editor/drafts.ts";
import { App } from "./shell/app.tsx";

// A draft outlives its page and its session, but not its tab.
addEventListener("beforeunload", (event) => draftsUnder().length > 0 && event.preventDefault());

createRoot(document.getElementById("root") ?? document.body).render(createElement(App));
