import { readingOptions } from "../../files/sending";

const FIELDS = [
  ["offsets", "Clock offsets", "gpu.json=-3ms, trace.dat=1.5s", "Moves each named file in time"],
  ["encoding", "Text encoding", "UTF-8", "Of a .prof file: cp1251, gbk, cp932 and so on"],
  ["clock_period", "Clock period", "from the log", "Of an instruction log: 2.5ns or 400MHz"],
] as const;

/** They hold for the files that are dropped or chosen next. */
export const Options = () => (
  <div class="open-options">
    {FIELDS.map(([name, label, example, help]) => (
      <label>
        {label}
        <input
          type="text"
          spellcheck={false}
          placeholder={example}
          value={readingOptions.value[name] ?? ""}
          onInput={({ currentTarget }) =>
            (readingOptions.value = { ...readingOptions.value, [name]: currentTarget.value })
          }
        />
        <span class="muted">{help}</span>
      </label>
    ))}
  </div>
);
