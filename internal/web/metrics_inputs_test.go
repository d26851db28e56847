package web

import (
	"testing"

	"captions/ledger"
)

func TestOutagesOfTwoInputsAreEachCountedOnce(t *testing.T) {
	host := ledger.Outage{Input: "Host", Part: ledger.PartInput, Start: 1000, Length: 500, End: new(ledger.Millis(1500))}
	call := ledger.Outage{Input: "Call", Part: ledger.PartInput, Start: 200, Length: 800}
	var c outageCount
	c.add(ledger.PartInput, []ledger.Outage{call})
	call.Length = 2000
	c.add(ledger.PartInput, []ledger.Outage{host, call})
	if !c.away {
		t.Error("Call is still away")
	}
	c.add(ledger.PartInput, []ledger.Outage{call})
	if c.count != 2 || c.length != 2500 {
		t.Errorf("%+v", c)
	}
}
