"use client";

import { Plus, X } from "lucide-react";
import { Fragment, type ReactNode, use, useRef, useState } from "react";
import { Button, IconButton } from "#app/_ui/button.tsx";
import { cn } from "#app/_ui/cn.ts";
import { Segmented } from "#app/_ui/inputs.tsx";
import { filterLimits } from "#server/audience/segments/filter.ts";
import { type Draft, type DraftGroup, newCondition, newGroup } from "../draft.ts";
import { BuilderContext } from "./builder-context.ts";
import { ConditionRow } from "./condition-row.tsx";

const matches = [
  { value: "all", label: "all" },
  { value: "any", label: "any" },
] as const;

interface GroupProps {
  group: DraftGroup;
  depth: number;
  onChange: (group: DraftGroup) => void;
  /** The outermost group stays. */
  onRemove?: () => void;
  /** It was just added, so its first condition takes the focus. */
  isNew?: boolean;
}

export function Group({ group, depth, onChange, onRemove, isNew }: GroupProps): ReactNode {
  const { isFull } = use(BuilderContext);
  const addButton = useRef<HTMLButtonElement>(null);
  const [addedId, setAddedId] = useState(isNew ? group.members[0]?.id : undefined);

  function add(member: Draft): void {
    setAddedId(member.id);
    onChange({ ...group, members: [...group.members, member] });
  }

  function replace(member: Draft): void {
    onChange({ ...group, members: group.members.map((other) => (other.id === member.id ? member : other)) });
  }

  function remove(member: Draft): void {
    const members = group.members.filter((other) => other !== member);
    addButton.current?.focus();
    if (members.length > 0) onChange({ ...group, members });
    else if (onRemove) onRemove();
    else onChange({ ...group, match: "all", members });
  }

  return (
    <div
      role="group"
      aria-label={onRemove ? "Group of conditions" : "All conditions"}
      className={cn(
        "flex flex-col gap-2",
        onRemove && "rounded-lg border border-line-strong bg-subtle p-2.5",
      )}
    >
      {group.members.length === 0 ? (
        <p className="text-muted">
          With no conditions, this matches {group.match === "all" ? "everyone" : "nobody"}.
        </p>
      ) : (
        <div className="mb-1 flex items-center gap-2 text-muted">
          Match
          <Segmented
            label="Match"
            options={matches}
            value={group.match}
            onChange={(match) => onChange({ ...group, match })}
          />
          of these
          {onRemove && <IconButton icon={X} label="Remove group" className="ml-auto" onClick={onRemove} />}
        </div>
      )}
      {group.members.map((member, index) => {
        const shared = { isNew: member.id === addedId, onChange: replace, onRemove: () => remove(member) };
        return (
          <Fragment key={member.id}>
            {index > 0 && (
              <span className="-my-0.5 pl-2.5 text-xs font-medium text-muted">
                {group.match === "all" ? "and" : "or"}
              </span>
            )}
            {"members" in member ? (
              <Group group={member} depth={depth + 1} {...shared} />
            ) : (
              <ConditionRow draft={member} {...shared} />
            )}
          </Fragment>
        );
      })}
      <div className="mt-1 flex flex-wrap gap-2">
        <Button ref={addButton} size="sm" icon={Plus} disabled={isFull} onClick={() => add(newCondition())}>
          Add condition
        </Button>
        {depth < filterLimits.depth && (
          <Button
            size="sm"
            variant="ghost"
            icon={Plus}
            disabled={isFull}
            onClick={() => add(newGroup(group.match === "all" ? "any" : "all", [newCondition()]))}
          >
            Add group
          </Button>
        )}
      </div>
    </div>
  );
}
