"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Command } from "cmdk";
import { ChevronDown, UserRound } from "lucide-react";
import { Popover } from "radix-ui";
import { type ReactNode, useState } from "react";
import { trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { humanize } from "#app/_ui/format.ts";
import { useSettled } from "#app/_ui/use-settled.ts";
import { useMasked } from "#app/_ui/viewer.ts";
import { displayName } from "../../_audience/people.ts";
import { SearchList, searchItem } from "../_editor/search-list.tsx";
import { languageName } from "../languages.ts";
import type { Person } from "./use-preview.ts";

type Named = Pick<Person, "id" | "name" | "email" | "phone">;

function People({
  nobody,
  onChoose,
}: {
  nobody: string | undefined;
  onChoose: (person: Person | undefined) => void;
}): ReactNode {
  const [search, setSearch] = useState("");
  const q = useSettled(search);
  const people = useQuery(
    trpc.recipients.list.queryOptions({ q, limit: 8 }, { placeholderData: keepPreviousData }),
  );
  return (
    <SearchList
      label="Find a recipient"
      placeholder="Name, address or id"
      search={search}
      onSearch={setSearch}
    >
      {nobody && !search && (
        <Command.Item className={searchItem} onSelect={() => onChoose(undefined)}>
          {humanize(nobody)}
        </Command.Item>
      )}
      {people.data?.data.map((person) => (
        <Command.Item
          key={person.id}
          value={`id ${person.id}`}
          className={searchItem}
          onSelect={() => onChoose(person)}
        >
          <span className="min-w-0">
            <span className="block truncate">{displayName(person)}</span>
            {person.name && (
              <span className="block truncate text-xs text-muted">{person.email ?? person.phone}</span>
            )}
          </span>
          {person.locale && (
            <span className="shrink-0 text-xs text-muted">{languageName(person.locale)}</span>
          )}
        </Command.Item>
      ))}
      <Command.Empty className="p-3 text-muted">Nobody matches.</Command.Empty>
    </SearchList>
  );
}

interface PersonPickerProps {
  label: string;
  /** What stands in for a person, where choosing none is a choice too. */
  nobody?: string;
  person: Named | undefined;
  onChange: (person: Person | undefined) => void;
}

export function PersonPicker({ label, nobody, person, onChange }: PersonPickerProps): ReactNode {
  const [open, setOpen] = useState(false);
  const chosen = person ? displayName(person) : nobody;
  if (useMasked()) return null;
  return (
    <Popover.Root modal open={open} onOpenChange={setOpen}>
      <Popover.Trigger asChild>
        <Button icon={UserRound} className="max-w-60 min-w-0 shrink px-2.5">
          {chosen && <span className="font-normal text-muted">{label}</span>}
          <span className="truncate">{chosen ?? "Choose a recipient"}</span>
          <ChevronDown className="text-faint" />
        </Button>
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          aria-label="Recipients"
          align="start"
          sideOffset={4}
          collisionPadding={8}
          className="popover w-80"
        >
          <People
            nobody={nobody}
            onChoose={(other) => {
              setOpen(false);
              onChange(other);
            }}
          />
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
