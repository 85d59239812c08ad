"use client";

import type { ReactNode } from "react";
import { Card } from "#app/_ui/card.tsx";
import { Code, CodeBlock } from "#app/_ui/copy.tsx";
import type { DnsRecord } from "#server/channels/adapter/adapter.ts";

export function DkimCard({ name, value }: DnsRecord): ReactNode {
  return (
    <Card
      title="DKIM record"
      description={
        <>
          Publish this TXT record, or receivers cannot check the signature. <Code>belfry doctor</Code> tells
          you when it is there.
        </>
      }
    >
      {Object.entries({ Name: name, Value: value }).map(([label, code]) => (
        <div key={label} className="flex flex-col gap-1.5">
          <span className="font-medium">{label}</span>
          <CodeBlock label={`Record ${label.toLowerCase()}`} code={code} />
        </div>
      ))}
    </Card>
  );
}
