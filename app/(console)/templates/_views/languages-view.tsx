"use client";

import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "#app/_ui/badge.tsx";
import { Button } from "#app/_ui/button.tsx";
import { Section } from "#app/_ui/card.tsx";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { formatNumber, humanize } from "#app/_ui/format.ts";
import { channelNames } from "#app/_ui/vocabulary.tsx";
import type { Channel } from "#server/channels/registry.ts";
import { type Coverage, useEditor } from "../_editor/context.ts";
import { gapsOf } from "../_editor/coverage.ts";
import { AddLocale, MarkReviewed, useOpenLocale } from "../_editor/locale-actions.tsx";
import { channelsIn } from "../content.ts";
import { languageName } from "../languages.ts";

type Row = Coverage["locales"][number];

export function LanguagesView(): ReactNode {
  const editor = useEditor();
  const { coverage, definition, defaultLocale, dirty, readOnly } = editor;
  const openLocale = useOpenLocale();
  const gaps = gapsOf(editor);

  function statusOf({ locale, channels }: Row, channel: Channel): ReactNode {
    const status = gaps.find((gap) => gap.locale === locale && gap.channel === channel)?.status;
    const gets = channels[channel]?.gets ?? locale;
    return (
      <span className="inline-flex flex-wrap items-center gap-x-2">
        <Badge dot tone={status ? "warn" : "good"}>
          {status ? humanize(status) : "Up to date"}
        </Badge>
        {!definition.content[locale]?.[channel] && (
          <span className="text-xs text-muted">gets {languageName(gets)}</span>
        )}
      </span>
    );
  }

  function actionsOf({ locale }: Row): ReactNode {
    const written = locale in definition.content;
    const verb = readOnly ? "Open" : written ? "Edit" : "Translate";
    return (
      <span className="inline-flex gap-2">
        {gaps.some((gap) => gap.locale === locale && gap.status === "outdated") && (
          <MarkReviewed locale={locale} />
        )}
        {(written || !readOnly) && (
          <Button size="sm" aria-label={`${verb} ${languageName(locale)}`} onClick={() => openLocale(locale)}>
            {verb}
          </Button>
        )}
      </span>
    );
  }

  const columns: Column<Row>[] = [
    {
      header: "Language",
      cell: ({ locale }) => (
        <span className="inline-flex flex-wrap items-center gap-x-2">
          {languageName(locale)} <span className="font-mono text-xs font-normal text-muted">{locale}</span>
          {locale === defaultLocale && <Badge>Default</Badge>}
        </span>
      ),
    },
    { header: "Recipients", align: "right", cell: ({ recipients }) => formatNumber(recipients) },
    ...channelsIn(definition).map((channel) => ({
      header: channelNames[channel],
      cell: (row: Row) => statusOf(row, channel),
    })),
    { header: "Actions", align: "actions", cell: actionsOf },
  ];

  return (
    <Section
      title="Who gets which language"
      description={`Each person gets the nearest language that is written, or else ${languageName(defaultLocale)}. ${dirty ? "Save the draft to bring this up to date." : ""}`}
      actions={<AddLocale trigger={<Button icon={Plus}>Add a language</Button>} />}
    >
      <DataTable
        label="Languages"
        columns={columns}
        rows={coverage?.locales}
        rowKey={({ locale }) => locale}
      />
    </Section>
  );
}
