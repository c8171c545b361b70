package main

import "testing"

func TestMeansOfAnglesAndDecibels(t *testing.T) {
	for _, in := range []input{
		{"wind-direction-mean.txt", " 7 Vane-1 wind_dir_deg_circular=0", ""},
		{"decibel-mean.txt", "yard db=78.98", ""},
	} {
		in.check(t, configOf(t, in))
	}
}
