package access

// A Rule says who may make a call, and whether the audit log records it.
type Rule struct {
	Least   Role
	Audited bool
}

// Calls holds the rule of each call of the service. A role may still be refused what
// it sends: see MayPush, MayDraft and MayChange.
var Calls = map[string]Rule{
	"Push":   {Least: Ingest},
	"WhoAmI": {Least: Ingest},

	"Eval":              {Least: Viewer},
	"FormatExpressions": {Least: Viewer},
	"GetPipeline":       {Least: Viewer},
	"GetReplay":         {Least: Viewer},
	"GetRevision":       {Least: Viewer},
	"GetScope":          {Least: Viewer},
	"GroupErrors":       {Least: Viewer},
	"History":           {Least: Viewer},
	"Lineage":           {Least: Viewer},
	"ListErrors":        {Least: Viewer},
	"ListFits":          {Least: Viewer},
	"ListFunctions":     {Least: Viewer},
	"ListPlugins":       {Least: Viewer},
	"ListRecords":       {Least: Viewer},
	"ListReplays":       {Least: Viewer},
	"ListRevisions":     {Least: Viewer},
	"ListRuns":          {Least: Viewer},
	"ParseExpressions":  {Least: Viewer},
	"Plan":              {Least: Viewer},
	"Preview":           {Least: Viewer},
	"Status":            {Least: Viewer},
	"Suggest":           {Least: Viewer},
	"Test":              {Least: Viewer},
	"Validate":          {Least: Viewer},
	"WatchReplay":       {Least: Viewer},

	"CancelReplay": {Least: Editor, Audited: true},
	"Deploy":       {Least: Editor, Audited: true},
	"Finish":       {Least: Editor},
	"Rollback":     {Least: Editor, Audited: true},
	"Run":          {Least: Editor, Audited: true},
	"RunReplay":    {Least: Editor, Audited: true},
	"RunSource":    {Least: Editor, Audited: true},
	"StartReplay":  {Least: Editor, Audited: true},

	"Backup":          {Least: Admin, Audited: true},
	"Compact":         {Least: Admin, Audited: true},
	"Forget":          {Least: Admin, Audited: true},
	"Restore":         {Least: Admin}, // there is no store to log it in, or it is refused
	"Verify":          {Least: Admin},
	"Check":           {Least: Admin},
	"CreateToken":     {Least: Admin, Audited: true},
	"DiscardRejected": {Least: Admin, Audited: true},
	"GetCheckpoint":   {Least: Admin},                // it may hold a signed URL
	"Init":            {Least: Admin, Audited: true}, // it reads any file that the daemon can
	"ListAudit":       {Least: Admin},
	"ListTokens":      {Least: Admin},
	"PauseSource":     {Least: Admin, Audited: true},
	"ResetCheckpoint": {Least: Admin, Audited: true},
	"ResumeSource":    {Least: Admin, Audited: true},
	"RevokeToken":     {Least: Admin, Audited: true},
}

// RuleOf returns a call's rule. One that nobody has listed is for admins, and audited.
func RuleOf(call string) Rule {
	if rule, listed := Calls[call]; listed {
		return rule
	}
	return Rule{Least: Admin, Audited: true}
}
