"use client";

import { useMutation } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { trpc } from "#app/_ui/api.ts";
import { IconButton } from "#app/_ui/button.tsx";
import { Card } from "#app/_ui/card.tsx";
import { useConfirm } from "#app/_ui/confirm.tsx";
import { Code } from "#app/_ui/copy.tsx";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { useCan } from "#app/_ui/viewer.ts";
import type { Profile } from "../../_audience/people.ts";

const platformNames = { fcm: "Firebase", apns: "Apple", webpush: "Web Push", http: "HTTP gateway" };

export function DevicesCard({ recipient: { id, devices } }: { recipient: Profile }): ReactNode {
  const canWrite = useCan("recipients:write");
  const confirm = useConfirm();
  const remove = useMutation(trpc.recipients.removeDevice.mutationOptions());

  async function ask(deviceId: string): Promise<void> {
    const description = "It gets no more push messages, until the app registers it again.";
    if (await confirm({ title: "Remove this device?", description, action: "Remove device", danger: true })) {
      remove.mutate({ id, deviceId });
    }
  }

  return (
    <Card title="Devices">
      {devices.length === 0 && <p className="text-muted">No device is registered for push.</p>}
      <ul className="flex flex-col gap-3 empty:hidden">
        {devices.map((device) => (
          <li key={device.id} className="flex items-center gap-3">
            <div className="min-w-0 flex-1">
              <span className="font-medium">{platformNames[device.platform]}</span>{" "}
              <Code>…{device.token.slice(-8)}</Code>
              <p className="text-xs text-muted">
                Registered <RelativeTime at={device.registeredAt} />
              </p>
            </div>
            {canWrite && (
              <IconButton size="sm" icon={Trash2} label="Remove device" onClick={() => void ask(device.id)} />
            )}
          </li>
        ))}
      </ul>
    </Card>
  );
}
