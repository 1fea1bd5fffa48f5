package envelope

// Era is an MCP protocol version. The empty Era is one that is not resolved yet.
// Versions are dates, so eras compare as strings, and one after [Era20260728] is written like it.
type Era string

// The published protocol versions. Those before [Era20260728] are called legacy, the others modern.
const (
	Era20241105 Era = "2024-11-05"
	Era20250326 Era = "2025-03-26"
	Era20250618 Era = "2025-06-18"
	Era20251125 Era = "2025-11-25"
	Era20260728 Era = "2026-07-28"
)

func (e Era) modern() bool { return e >= Era20260728 }

func (e Era) hasVersionHeader() bool { return e >= Era20250618 }
