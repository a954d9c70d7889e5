import { render } from "preact";
import { httpSource } from "./data/http";
import { type DataSource, messageOf } from "./data/source";
import { App } from "./panels/App";
import { listenToKeys } from "./state/keyboard";
import { startLoaders } from "./state/loaders";
import { Search } from "./state/search";
import { createState } from "./state/state";
import "./style/base.css";
import "./style/timeline.css";
import "./style/panels.css";

async function start(source: DataSource): Promise<void> {
  const state = createState(source, await source.describe());
  const search = new Search(state);
  document.title = `${state.trace.value.title} · traceglass`;
  render(<App state={state} search={search} />, document.body);
  listenToKeys(state, search);
  startLoaders(state);
}

start(httpSource).catch((error: unknown) => {
  render(
    <p class="notice" role="alert">
      <strong>The trace cannot be shown</strong>
      {messageOf(error)}
    </p>,
    document.body,
  );
});
