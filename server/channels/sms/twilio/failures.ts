import type { LateRefusal } from "../../adapter/adapter.ts";

// What the error code of a message's final status means.

export const failureWords = new Map([
  [21_408, "the account may not send to this country"],
  [21_608, "a trial account reaches only verified numbers"],
  [21_610, "they replied STOP"],
  [21_703, "the messaging service has no sender for this number"],
  [21_704, "the messaging service has no senders"],
  [30_001, "the sender's queue overflowed"],
  [30_002, "the account is suspended"],
  [30_003, "the phone could not be reached"],
  [30_004, "the message was blocked"],
  [30_005, "the carrier does not know this phone"],
  [30_006, "a landline, or a carrier that cannot be reached"],
  [30_007, "the carrier filtered the message"],
  [30_023, "the sender's daily US A2P 10DLC limit is reached"],
  [30_032, "the toll-free number has not been verified"],
  [30_033, "the US A2P 10DLC campaign is suspended"],
  [30_034, "the sender is not registered for US A2P 10DLC"],
  [30_035, "the sender's US A2P 10DLC registration is still being set up"],
  [30_037, "outbound messaging is disabled for the account"],
  [572_006, "a trial account can send only Twilio's own templates"],
]);

export const trialAdvice = "Upgrade the Twilio account.";

const ofAccount = (advice: string): LateRefusal => ({ scope: "provider", certain: true, advice });
const ofSender = (advice: string): LateRefusal => ({ scope: "country", certain: true, advice });
const perhaps = (advice: string): LateRefusal => ({ scope: "country", advice });

const refusals = new Map([
  [21_408, perhaps("Allow the country under Twilio's geo permissions.")],
  [21_608, perhaps("Upgrade the Twilio account, or verify the number there.")],
  [21_703, perhaps("Add a sender for this country to the messaging service.")],
  [21_704, ofAccount("Add a sender to the messaging service.")],
  [30_002, ofAccount("Check the account's balance, or ask Twilio why it is suspended.")],
  [30_007, perhaps("Check the text against Twilio's messaging policy, and that the sender is registered.")],
  [30_023, ofSender("Wait for the next day, or ask Twilio for a higher limit.")],
  [30_032, ofSender("Complete toll-free verification in Twilio's console.")],
  [30_033, ofSender("Ask Twilio why the campaign was suspended.")],
  [
    30_034,
    ofSender(
      "Register a brand and a campaign in Twilio's console, and add the number to its messaging service.",
    ),
  ],
  [30_035, ofSender("Wait until Twilio has finished registering the number.")],
  [30_037, ofAccount("Ask Twilio to enable it.")],
  [572_006, ofAccount(trialAdvice)],
]);

/** These concern one phone or one message. The last three are fraud protection, which no fallback should get round. */
const neverOurs = new Set([21_617, 30_003, 30_004, 30_005, 30_019, 30_044, 30_450, 30_453, 30_454]);

export function refusalOf(code: number): LateRefusal | undefined {
  if (!code || neverOurs.has(code)) return undefined;
  return refusals.get(code) ?? perhaps(`See https://www.twilio.com/docs/errors/${code}.`);
}
