// Package connection keeps a run connected to its primary server or its
// fallback. It decides when to dial, retry, switch and give up; its client does
// the dialling and the talking. Captions and conversations both use it.
package connection

// A State is where the connection stands.
type State string

// The states. A session is in use in Connected, Probing and Leaving.
const (
	Starting  State = "starting"  // each server is tried once, before the run begins
	Dialing   State = "dialing"   // an attempt to connect is under way
	Waiting   State = "waiting"   // between two attempts
	Connected State = "connected" // on the fallback, this lasts for the cool-down
	Probing   State = "probing"   // on the fallback, while the primary is dialled in the background
	Leaving   State = "leaving"   // a switch waits for the end of the utterance
	Switching State = "switching" // takes no time: the other server becomes the current one
	Stopped   State = "stopped"   // can follow any state, and is the last
)

type event string

const (
	answered   event = "answered"   // a dial succeeded
	failed     event = "failed"     // a dial of the current server failed, or its session broke
	unanswered event = "unanswered" // the primary is still away
	due        event = "due"        // a wait is over
	triggered  event = "triggered"  // the policy calls for the other server
	released   event = "released"   // the client gave up a healthy session, between utterances
)

// transitions is the whole behaviour. A state ignores the events that it does not list.
var transitions = map[State]map[event]State{
	Starting:  {answered: Connected},
	Dialing:   {answered: Connected, failed: Waiting, triggered: Switching},
	Waiting:   {due: Dialing, triggered: Switching},
	Connected: {failed: Waiting, triggered: Leaving, released: Dialing, due: Probing},
	Probing:   {failed: Waiting, triggered: Leaving, released: Dialing, answered: Leaving, unanswered: Connected},
	Leaving:   {failed: Switching, released: Switching},
	Switching: {answered: Connected, due: Dialing},
}

// HasSession reports whether a session is in use.
func (s State) HasSession() bool { return s == Connected || s == Probing || s == Leaving }

// A Role is one of a run's two servers.
type Role int

// The roles.
const (
	Primary Role = iota
	Fallback
)

func (r Role) other() Role { return 1 - r }
