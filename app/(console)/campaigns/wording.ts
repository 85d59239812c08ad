export {
  dayAndTime,
  describePace,
  describeSchedule,
  describeWindow,
} from "#server/sending/campaigns/plan/wording.ts";
