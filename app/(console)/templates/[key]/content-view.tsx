"use client";

import { Plus, Redo2, Star, Trash2, Undo2 } from "lucide-react";
import { Tabs as Primitive } from "radix-ui";
import type { ReactNode } from "react";
import { IconButton } from "#app/_ui/button.tsx";
import { cn } from "#app/_ui/cn.ts";
import { Menu, MenuItem } from "#app/_ui/menu.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { channelIcons, channelNames } from "#app/_ui/vocabulary.tsx";
import { type Channel, channels } from "#server/channels/registry.ts";
import { channelsIn, withContent, withoutLocale } from "../content.ts";
import { languageName } from "../languages.ts";
import { ChannelForm } from "./channel-form.tsx";
import { useEditor } from "../_editor/context.ts";
import { gapsOf } from "../_editor/coverage.ts";
import { AddLocale, MarkReviewed } from "../_editor/locale-actions.tsx";
import { isError, placeOf } from "../_editor/problems.ts";

const tab = "flex h-7 shrink-0 items-center gap-1.5 rounded-md px-2.5 font-medium text-muted hover:text-ink";

function Mark({ tone, label }: { tone: "bg-bad-fill" | "bg-warn-fill"; label: string }): ReactNode {
  return <span role="img" aria-label={label} title={label} className={cn("size-1.5 rounded-full", tone)} />;
}

function ContentMenu(): ReactNode {
  const { definition, channel, locale, defaultLocale, edit } = useEditor();
  const written = Object.keys(definition.content).filter((tag) => definition.content[tag]?.[channel]);
  const [language, name] = [languageName(locale), channelNames[channel]];
  const remove = (locales: string[]): void =>
    edit((current) => locales.reduce((rest, tag) => withContent(rest, tag, channel, undefined), current));
  return (
    <Menu label="Language and channel actions">
      <MenuItem
        icon={Star}
        disabled={locale === defaultLocale}
        onSelect={() => edit((current) => ({ ...current, defaultLocale: locale }))}
      >
        Make {language} the default
      </MenuItem>
      <MenuItem
        icon={Trash2}
        danger
        disabled={locale === defaultLocale}
        onSelect={() => edit((current) => withoutLocale(current, locale))}
      >
        Remove {language}
      </MenuItem>
      {written.length > 1 && written.includes(locale) && (
        <MenuItem icon={Trash2} danger onSelect={() => remove([locale])}>
          Remove {name} in {language}
        </MenuItem>
      )}
      <MenuItem icon={Trash2} danger disabled={written.length === 0} onSelect={() => remove(written)}>
        Remove {name} from the template
      </MenuItem>
    </Menu>
  );
}

export function ContentView(): ReactNode {
  const editor = useEditor();
  const { definition, channel, locale, defaultLocale, goTo, readOnly, undo, redo } = editor;
  const used = channelsIn(definition);
  const locales = [...new Set([defaultLocale, ...Object.keys(definition.content)])];
  const faulty = editor.problems.filter(isError).map(({ field }) => placeOf(field));
  const gaps = gapsOf(editor).filter((gap) => gap.channel === channel);
  const gap = gaps.find((found) => found.locale === locale && found.status !== "missing");

  function markOf(tag: string): ReactNode {
    if (faulty.some((place) => place.locale === tag && place.channel === channel)) {
      return <Mark tone="bg-bad-fill" label="Has errors" />;
    }
    const lacks = used.includes(channel) && !definition.content[tag]?.[channel];
    const status = lacks ? "missing" : gaps.find((found) => found.locale === tag)?.status;
    return status && <Mark tone="bg-warn-fill" label={`Is ${status}`} />;
  }

  return (
    <Primitive.Root
      value={channel}
      onValueChange={(chosen) => goTo({ channel: chosen as Channel })}
      className="min-w-0"
    >
      <div className="flex flex-wrap items-center justify-between gap-2">
        <Primitive.List aria-label="Channel" className="flex rounded-lg bg-hover p-0.5">
          {channels.map((name) => {
            const Icon = used.includes(name) ? channelIcons[name] : Plus;
            return (
              <Primitive.Trigger
                key={name}
                value={name}
                className={cn(
                  tab,
                  "px-2 aria-selected:bg-surface aria-selected:text-ink aria-selected:shadow-xs",
                )}
              >
                <Icon className="size-3.5" />
                {channelNames[name]}
                {faulty.some((place) => place.channel === name) && (
                  <Mark tone="bg-bad-fill" label="Has errors" />
                )}
              </Primitive.Trigger>
            );
          })}
        </Primitive.List>
        {!readOnly && (
          <div className="flex">
            <IconButton icon={Undo2} label="Undo" disabled={!undo} onClick={undo} />
            <IconButton icon={Redo2} label="Redo" disabled={!redo} onClick={redo} />
            <ContentMenu />
          </div>
        )}
      </div>
      <Primitive.Content value={channel} tabIndex={-1} className="outline-none">
        <Primitive.Root value={locale} onValueChange={(chosen) => goTo({ locale: chosen })}>
          <div className="mt-3 flex items-start gap-1 border-b pb-3">
            <Primitive.List aria-label="Language" className="flex flex-wrap gap-0.5">
              {locales.map((tag) => (
                <Primitive.Trigger
                  key={tag}
                  value={tag}
                  className={cn(tab, "px-2 aria-selected:bg-accent-soft aria-selected:text-accent")}
                >
                  {languageName(tag)}
                  {markOf(tag)}
                </Primitive.Trigger>
              ))}
            </Primitive.List>
            <AddLocale trigger={<IconButton size="sm" icon={Plus} label="Add a language" />} />
          </div>
          <Primitive.Content
            key={`${locale} ${channel}`}
            value={locale}
            tabIndex={-1}
            className="mt-4 flex flex-col gap-4 outline-none"
          >
            {gap?.status === "outdated" && (
              <Notice tone="warn" action={<MarkReviewed locale={locale} />}>
                {gap.sentence}
              </Notice>
            )}
            <ChannelForm />
          </Primitive.Content>
        </Primitive.Root>
      </Primitive.Content>
    </Primitive.Root>
  );
}
