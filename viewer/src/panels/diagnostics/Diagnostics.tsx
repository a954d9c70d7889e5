import { formatCount } from "../../time/format";
import { useViewer } from "../../ui/context";
import { Notice } from "../../ui/controls";

const ORDER = { error: 0, warning: 1, info: 2 };

export function Diagnostics() {
  const { diagnostics } = useViewer().state.trace.value;
  if (diagnostics.length === 0) return <Notice>The trace was read without any trouble.</Notice>;
  return (
    <table class="diagnostics">
      <thead>
        <tr>
          <th>Severity</th>
          <th>Code</th>
          <th class="number">Count</th>
          <th>What happened</th>
        </tr>
      </thead>
      <tbody>
        {diagnostics
          .toSorted((a, b) => ORDER[a.severity] - ORDER[b.severity])
          .map(({ severity, code, count, message }) => (
            <tr>
              <td>
                <span class={`badge ${severity}`}>{severity}</span>
              </td>
              <td>
                <code>{code}</code>
              </td>
              <td class="number">{formatCount(count)}</td>
              <td>{message}</td>
            </tr>
          ))}
      </tbody>
    </table>
  );
}
