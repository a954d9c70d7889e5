import { render } from "preact";
import { httpSource } from "./data/http";
import { openEmbedded } from "./data/one-file";
import { type DataSource, messageOf, NoTrace } from "./data/source";
import { showStartPage } from "./panels/open/StartPage";
import { App } from "./shell/App";
import { keepAddress, restoreAtStart } from "./state/address";
import { ownCommands } from "./state/commands";
import type { FeatureSetup } from "./state/feature";
import { listenToKeys } from "./state/keyboard";
import { startLoaders } from "./state/loaders";
import { Search } from "./state/search";
import { createState } from "./state/state";

const SETUPS = import.meta.glob<FeatureSetup>("./panels/*/index.{ts,tsx}", {
  eager: true,
  import: "default",
});

async function start(): Promise<void> {
  const source: DataSource = (await openEmbedded()) ?? httpSource;
  const state = createState(source, await source.describe());
  const last = source.capabilities.has("saved-view")
    ? await source.call<{ view: string }>("GET saved-view", {})
    : null;
  restoreAtStart(state, last?.view ?? "");
  const search = new Search(state);
  state.installed.value = [
    { commands: ownCommands(state, search) },
    ...Object.values(SETUPS).map((setUp) => setUp(state)),
  ];
  document.title = `${state.trace.value.title} · traceglass`;
  render(<App state={state} search={search} />, document.body);
  listenToKeys(state);
  startLoaders(state);
  keepAddress(state);
}

start().catch((error: unknown): void => {
  if (error instanceof NoTrace) return showStartPage();
  render(
    <p class="notice" role="alert">
      <strong>The trace cannot be shown</strong>
      {messageOf(error)}
    </p>,
    document.body,
  );
});
