package alarms

import "weir/operator"

// readingsAlarm is the operator of OnReadings.
type readingsAlarm struct{ *judge }

// OnReading implements operator.Operator.
func (a *readingsAlarm) OnReading(k operator.Key, e *operator.Element, now operator.Now) operator.Outcome {
	if s := a.sampleOf(e.Reading); s != nil {
		a.take(k.(*subject), s, arrival{unstamped: e.Reading.OnArrival, historical: e.Reading.Historical, wall: now.Wall})
	}
	return operator.Counted
}
