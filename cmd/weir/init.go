package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"weir/configs"
	"weir/internal/discover"
	"weir/internal/recording"
	"weir/mqtt"
	"weir/mqtt/topics"
)

type initFlags struct {
	site    discover.Site
	filters []string
	listen  time.Duration
	options recording.Options
}

func initCommand() *cobra.Command {
	var f initFlags
	cmd := &cobra.Command{
		Use:   "init [BROKER_URL | RECORDING]",
		Short: "Listen to a broker, or read a recording, and print a working config",
		Long: "init finds the topic patterns, the devices, the time field and the device families that weir knows.\n" +
			"It publishes nothing and leaves no session on the broker. A RECORDING of - is standard input.",
		Example: "  weir init > weir.yaml\n  weir init --for 5m tcp://gateway:1883\n  weir init recording.txt",
		Args:    cobra.MaximumNArgs(1),
		RunE:    f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.site.Broker, "broker", "tcp://127.0.0.1:1883", "the broker's `URL`")
	flags.StringVar(&f.site.Username, "username", "", "the user `name` at the broker")
	flags.StringVar(&f.site.PasswordFile, "password-file", "", "a `file` that holds the broker's password")
	flags.StringVar(&f.site.CAFile, "ca-file", "", "a private CA's certificate `file`")
	flags.StringVar(&f.site.CertFile, "cert-file", "", "a client certificate `file`")
	flags.StringVar(&f.site.KeyFile, "key-file", "", "the client certificate's key `file`")
	flags.StringArrayVar(&f.filters, "topic", []string{"#", "$aws/sitewise/#"}, "a topic `filter` to listen to; repeat it for several")
	flags.DurationVar(&f.listen, "for", 10*time.Second, "how long to listen; Ctrl-C ends it early")
	flags.StringVar(&f.site.Influx, "influx", "http://127.0.0.1:8086", "the InfluxDB `URL` to write in the config")
	flags.StringVar(&f.site.Database, "database", "sensors", "the database `name` to write in the config")
	flags.Var(&f.options.Decimal, "decimal", "the decimal mark of a CSV file, where its numbers do not tell")
	flags.Var(&f.options.Encoding, "encoding", encodingUsage)
	return cmd
}

func (f *initFlags) run(cmd *cobra.Command, args []string) error {
	if len(args) == 1 && strings.Contains(args[0], "://") {
		f.site.Broker, args = args[0], nil
	}
	broker, err := f.site.MQTT()
	if err != nil {
		return usageError{err}
	}
	var patterns []topics.Pattern
	for _, filter := range f.filters {
		pattern, err := topics.Parse(filter)
		if err != nil {
			return usageError{fmt.Errorf("--topic: %w", err)}
		}
		patterns = append(patterns, pattern)
	}
	var survey discover.Survey
	if cmd.Flags().Changed("topic") {
		survey.Only = patterns
	}
	if len(args) == 1 {
		err = f.surveyRecording(cmd, args[0], &survey)
	} else {
		err = f.surveyBroker(cmd, broker, patterns, &survey)
	}
	if err != nil {
		return err
	}
	found := survey.Find()
	if len(found.Pipelines) == 0 {
		if len(found.LeftOut) == 0 && found.Fault != nil {
			return found.Fault
		}
		if len(found.LeftOut) == 0 {
			return fmt.Errorf("none of the %d messages or rows held a number; give init readings", survey.Heard())
		}
		return fmt.Errorf("none of the %d messages held a number in a format that weir knows (topics: %s); give init messages from the sensors",
			survey.Heard(), found.LeftOutSummary())
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Messages: %d. Pipelines: %d.\n", survey.Heard(), len(found.Pipelines))
	_, err = io.WriteString(cmd.OutOrStdout(), found.Config(f.site))
	return err
}

func (f *initFlags) surveyBroker(cmd *cobra.Command, broker configs.MQTT, patterns []topics.Pattern, survey *discover.Survey) error {
	if f.listen <= 0 {
		return usageError{errors.New("--for must be more than zero, such as 10s")}
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Listening to %s for %v...\n", broker.URL, f.listen)
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, f.listen)
	defer cancel()
	// A retained message is as good a sample as any, and all that a slow sensor may offer.
	err := mqtt.Listen(ctx, broker.Spec(), topics.Cover(patterns), func(topic, body []byte, retained bool) bool {
		arrival := time.Now().UnixNano()
		if retained {
			arrival = 0
		}
		survey.Add(&recording.Message{Topic: topic, Payload: body, Arrival: arrival})
		return true
	})
	if err == nil && survey.Heard() == 0 {
		return errors.New("no message came; listen longer with --for 5m, and check that this user may read the sensors' topics")
	}
	return err
}

func (f *initFlags) surveyRecording(cmd *cobra.Command, name string, survey *discover.Survey) error {
	input := cmd.InOrStdin()
	if name != "-" {
		file, err := os.Open(name)
		if errors.Is(err, os.ErrNotExist) && !strings.Contains(name, "/") {
			return fmt.Errorf("%w; for a broker, write its URL, such as tcp://gateway:1883", err)
		} else if err != nil {
			return err
		}
		defer file.Close()
		input = file
	}
	reader := recording.NewReader(input, name, f.options)
	nothing := fmt.Errorf("%s has no messages; record some with mosquitto_sub -v -t '#'", name)
	for {
		m, err := reader.Next()
		if _, oneLine := errors.AsType[*recording.LineError](err); oneLine {
			nothing = err
			continue
		}
		switch {
		case errors.Is(err, io.EOF) && survey.Heard() == 0:
			return nothing
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		survey.Add(m)
	}
}
