import type { ReactNode } from "react";
import type { Document, Listed } from "#server/platform/text/openapi.ts";
import { CodeBlock } from "../_ui/copy.tsx";
import { Tabs } from "../_ui/tabs.tsx";
import { callsOf } from "./calls.ts";

export function Examples({ document, endpoint }: { document: Document; endpoint: Listed }): ReactNode {
  const { curl, typescript } = callsOf(document, endpoint);
  const tab = (value: string, code: string): { value: string; label: string; content: ReactNode } => ({
    value,
    label: value,
    content: <CodeBlock label={`The call in ${value}`} code={code} className="max-h-[70dvh]" />,
  });
  return (
    <Tabs label="Language" className="-mt-2" tabs={[tab("curl", curl), tab("TypeScript", typescript)]} />
  );
}
