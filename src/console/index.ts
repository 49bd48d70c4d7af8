import "./ui/tokens.css";
import "./ui/controls.css";
import "./ui/text.css";
import "./ui/code-box.css";
import "./graph/graph.css";
import "./form/form.css";
import "./editor/editor.css";
import "./shell/shell.css";
import "./pages/pages.css";
import { createElement } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./shell/app.tsx";

createRoot(document.getElementById("root") ?? document.body).render(createElement(App));
