import { render } from "preact";
import { choose } from "../../files/sending";
import { Icon } from "../../kit";
import { themePreference } from "../../state/preferences";
import { Capture } from "../capture/Capture";
import { watchProgram } from "../capture/program";
import { Dropping } from "./Dropping";
import { Options } from "./Options";

function StartPage() {
  return (
    <main class="open-start">
      <h1>
        <svg class="logo" viewBox="0 0 16 16" aria-hidden="true">
          <path d="M1 2h14v3H1zM3 6.5h9v3H3zM5 11h4v3H5z" />
        </svg>
        traceglass
      </h1>
      <section class="open-zone" aria-label="Open a trace">
        <h2>Drop a trace anywhere on this page</h2>
        <p class="muted">
          A file or a folder, plain or compressed. The format is detected, and several files make
          one timeline. Drop an instruction log together with its ELF file, and a saved session with
          its traces.
        </p>
        <p>
          <button class="primary" onClick={() => choose("files", null)}>
            <Icon name="open" />
            Choose files
          </button>
          <button onClick={() => choose("folder", null)}>Choose a folder</button>
        </p>
        <details>
          <summary>Options</summary>
          <Options />
        </details>
      </section>
      <section class="open-capture" aria-label="Capture">
        <Capture />
      </section>
      <Dropping state={null} />
    </main>
  );
}

/** What `traceglass view` shows when it is given no trace. */
export function showStartPage(): void {
  themePreference();
  render(<StartPage />, document.body);
  addEventListener("keydown", (event) => {
    if (event.key !== "o" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    choose("files", null);
  });
  void watchProgram();
  document.documentElement.dataset.state = "ready";
}
