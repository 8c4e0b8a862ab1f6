{{- $hasAppArmorField := semverCompare ">=1.30-0" .Capabilities.KubeVersion.Version -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ include "loopscope.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "loopscope.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "loopscope.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "loopscope.labels" . | nindent 8 }}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: {{ .Values.port | quote }}
        prometheus.io/path: /metrics
        {{- if not $hasAppArmorField }}
        container.apparmor.security.beta.kubernetes.io/loopscope: unconfined
        {{- end }}
    spec:
      hostPID: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: loopscope
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/usr/bin/loopscope]
          args:
            - watch
            - --all
            - --listen
            - "{{ .Values.address }}:{{ .Values.port }}"
            - --save
            - /var/lib/loopscope
            - --save-limit
            - {{ .Values.recordings.limit | quote }}
            {{- range .Values.extraArgs }}
            - {{ . | quote }}
            {{- end }}
          ports:
            - name: metrics
              containerPort: {{ .Values.port }}
          readinessProbe:
            tcpSocket:
              port: metrics
          securityContext:
            # Kubernetes gives capabilities to no other user.
            runAsUser: 0
            # Kubernetes refuses to turn this off beside CAP_SYS_ADMIN.
            allowPrivilegeEscalation: {{ .Values.sysAdmin }}
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: [BPF, PERFMON, SYS_PTRACE, DAC_READ_SEARCH{{ if .Values.sysAdmin }}, SYS_ADMIN{{ end }}]
            seccompProfile:
              type: RuntimeDefault
            {{- if $hasAppArmorField }}
            # A runtime's default profile lets it read only the processes that have the same one.
            appArmorProfile:
              type: Unconfined
            {{- end }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            - name: recordings
              mountPath: /var/lib/loopscope
      volumes:
        - name: recordings
          {{- with .Values.recordings.hostPath }}
          hostPath:
            path: {{ . | quote }}
            type: DirectoryOrCreate
          {{- else }}
          emptyDir: {}
          {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ . | quote }}
        {{- end }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . | quote }}
      {{- end }}
      nodeSelector:
        {{- toYaml .Values.nodeSelector | nindent 8 }}
      tolerations:
        {{- toYaml .Values.tolerations | nindent 8 }}
