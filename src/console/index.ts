import "./ui/tokens.css";
import "./ui/controls.css";
import "./ui/code-box.css";
import "./graph/graph.css";
import "./form/form.css";
import "./editor/editor.css";

export { WorkflowEditor } from "./editor/editor.tsx";
export { RunGraph } from "./graph/run-graph.tsx";
