"use client";

import { ChevronDown, Search, X } from "lucide-react";
import { useQueryState, useQueryStates, type UseQueryStatesKeysMap, type Values } from "nuqs";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { Button, Kbd } from "./button.tsx";
import { cn } from "./cn.ts";
import { Input, type Option } from "./inputs.tsx";
import { useHotkey } from "./use-hotkey.ts";
import { typingPauseMs } from "./use-settled.ts";
import { useMasked } from "./viewer.ts";

interface UrlFilters<Parsers extends UseQueryStatesKeysMap> {
  /** Ready to pass to a procedure: those not set are left out. */
  values: { [Name in keyof Parsers]?: NonNullable<Values<Parsers>[Name]> };
  active: boolean;
  clear: () => void;
}

/** Reads the filters that the controls below keep in the URL. Takes nuqs parsers, by name. */
export function useUrlFilters<Parsers extends UseQueryStatesKeysMap>(parsers: Parsers): UrlFilters<Parsers> {
  const [all, setAll] = useQueryStates(parsers, { history: "push" });
  const set = Object.entries(all).filter(([, value]) => value !== null && value !== "");
  return {
    values: Object.fromEntries(set) as UrlFilters<Parsers>["values"],
    active: set.length > 0,
    clear: () => void setAll(null),
  };
}

interface FilterBarProps {
  filters?: { active: boolean; clear: () => void };
  children: ReactNode;
}

export function FilterBar({ filters, children }: FilterBarProps): ReactNode {
  return (
    <div role="search" className="flex flex-wrap items-center gap-2">
      {children}
      {filters?.active && (
        <Button variant="ghost" icon={X} onClick={filters.clear}>
          Reset
        </Button>
      )}
    </div>
  );
}

interface SearchFilterProps {
  placeholder: string;
  /** It is what the page is for, so it is wide and has the focus. */
  main?: boolean;
}

/** The page's search box, which `/` focuses. */
/** A viewer may not search for people, so is not offered it. */
export function PeopleSearchFilter(props: SearchFilterProps): ReactNode {
  return useMasked() ? null : <SearchFilter {...props} />;
}

export function SearchFilter({ placeholder, main }: SearchFilterProps): ReactNode {
  const [value, setValue] = useQueryState("q", { defaultValue: "" });
  /** What has been typed and is not in the URL yet. */
  const [draft, setDraft] = useState<string>();
  const input = useRef<HTMLInputElement>(null);
  useHotkey("/", () => input.current?.select());

  useEffect(() => {
    if (draft === undefined) return undefined;
    const timer = setTimeout(() => {
      void setValue(draft);
      setDraft(undefined);
    }, typingPauseMs);
    return () => clearTimeout(timer);
  }, [draft, setValue]);

  const text = draft ?? value;
  return (
    <div className={cn("relative w-full", main ? "max-w-2xl" : "sm:w-72")}>
      <Search className="pointer-events-none absolute top-2 left-2.5 text-faint" />
      <Input
        ref={input}
        type="search"
        data-autofocus={main || undefined}
        aria-label="Search"
        placeholder={placeholder}
        value={text}
        onChange={(event) => setDraft(event.target.value)}
        className={cn("pl-8", !text && "sm:pr-7")}
      />
      {!text && <Kbd className="absolute top-1.75 right-2 text-muted max-sm:hidden">/</Kbd>}
    </div>
  );
}

interface ChipProps {
  label: string;
  options: readonly Option[];
  /** The name of the choice that filters nothing. */
  any?: string;
}

/** A `FilterChip` for one parameter of the URL. */
export function SelectFilter({ name, ...chip }: ChipProps & { name: string }): ReactNode {
  const [value, setValue] = useQueryState(name, { defaultValue: "", history: "push" });
  return <FilterChip {...chip} value={value} onChange={(chosen) => void setValue(chosen)} />;
}

/** A chip that shows its label until a value is chosen. The real `<select>` lies invisibly over it. */
export function FilterChip({
  label,
  options,
  any = `Any ${label.toLowerCase()}`,
  value,
  onChange,
}: ChipProps & { value: string; onChange: (value: string) => void }): ReactNode {
  const labelOf = (one: string): string | undefined => options.find((option) => option.value === one)?.label;
  const chosen = labelOf(value);
  // A link may name several values, with commas between them.
  const shown =
    chosen ??
    value
      .split(/,(?! )/)
      .map((one) => labelOf(one) ?? one)
      .join(", ");
  return (
    <span
      className={cn(
        "relative flex h-8 max-w-full items-center gap-1.5 rounded-md border border-line-strong pr-2 pl-2.5 text-muted outline-offset-2 outline-accent hover:bg-subtle has-focus-visible:outline-2",
        value ? "bg-subtle" : "border-dashed",
      )}
    >
      <span aria-hidden className="truncate">
        {label}
        {value && <span className="ml-1.5 font-medium text-ink">{shown}</span>}
      </span>
      <ChevronDown className="size-3.5" />
      <select
        aria-label={label}
        value={value}
        onChange={(event) => onChange(event.target.value)}
        className="absolute inset-0 w-full cursor-pointer bg-raised text-ink opacity-0 max-sm:text-base"
      >
        <option value="">{any}</option>
        {value && !chosen && <option value={value}>{shown}</option>}
        {options.map((option) => (
          <option key={option.value} value={option.value}>
            {option.label}
          </option>
        ))}
      </select>
    </span>
  );
}
