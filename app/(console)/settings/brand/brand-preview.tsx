"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api } from "#app/_ui/api.ts";
import { Card } from "#app/_ui/card.tsx";
import { Segmented } from "#app/_ui/inputs.tsx";
import { Loaded } from "#app/_ui/states.tsx";
import { useSettled } from "#app/_ui/use-settled.ts";
import { type Brand, brandSchema, type Definition } from "#server/content/definition/definition.ts";
import { LiveEmail } from "../../templates/_preview/live-email.tsx";

const definition: Definition = {
  category: "marketing",
  content: {
    en: {
      email: {
        subject: "Your brand",
        blocks: [
          { type: "heading", text: "This is how you look" },
          {
            type: "text",
            markdown:
              "Your logo, colours and address frame every email. [Links](https://example.com) and buttons take your accent colour.",
          },
          { type: "button", text: "A button", url: "https://example.com" },
        ],
      },
    },
  },
};

const modes = [
  { value: "light", label: "Light" },
  { value: "dark", label: "Dark" },
];

export function BrandPreview({ values }: { values: Partial<Record<keyof Brand, string>> }): ReactNode {
  const [mode, setMode] = useState("light");
  // A half-typed field shows as it was saved.
  const usable = Object.entries(useSettled(values)).filter(
    ([name, value]) => !value || brandSchema.shape[name as keyof Brand].safeParse(value).success,
  );
  const preview = useQuery({
    queryKey: ["brand preview", usable],
    queryFn: () => api.templates.previewDefinition.mutate({ definition, brand: Object.fromEntries(usable) }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return (
    <Card
      flush
      title="Preview"
      className="top-3 md:sticky"
      actions={<Segmented label="Preview in" options={modes} value={mode} onChange={setMode} />}
    >
      <Loaded query={preview}>
        {({ email }) =>
          email && <LiveEmail email={email} device="phone" dark={mode === "dark"} className="h-130" />
        }
      </Loaded>
    </Card>
  );
}
