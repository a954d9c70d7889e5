import { option } from "../../files/quoting";
import { copyText, useViewer } from "../../kit";
import { plotsOf } from "../../plots/store";

/** The plugins that a saved session used. Only the command line can load one. */
export function Unloaded() {
  const plots = plotsOf(useViewer().state);
  const files = plots.unloaded.value;
  if (files.length === 0) return null;
  const options = files.map((file) => option("--plugin", file)).join(" ");
  return (
    <section class="plots-unloaded" aria-label="Plugins that are not loaded">
      <p>
        <strong>The session used plugins, which have not been run.</strong> A plugin is a program.
        If you trust these, start <code>traceglass view</code> again with:
      </p>
      <div class="plots-line">
        <code>{options}</code>
        <button onClick={() => copyText(options)}>Copy</button>
        <button onClick={() => (plots.pluginsUsed.value = [])}>Do without</button>
      </div>
    </section>
  );
}
